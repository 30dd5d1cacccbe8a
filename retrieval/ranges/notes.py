"""Surefinch's own notes on where some well-known species live, as sentences."""

import tomllib
from functools import cache
from pathlib import Path

NOTES_FILE = Path(__file__).with_name("notes.toml")
SENTENCES = ("It is native to {}.", "It has been introduced to {}.", "It was formerly found in {}.")


@cache
def notes() -> dict[str, str]:
    """The text of each note, by scientific name. The grounder reads it as it does a lead."""
    lines = tomllib.loads(NOTES_FILE.read_text(encoding="utf-8"))["ranges"].splitlines()
    rows = ([part.strip() for part in line.split("|")] for line in lines)
    return {
        name: " ".join(form.format(part) for form, part in zip(SENTENCES, parts, strict=True) if part)
        for name, *parts in rows
    }
