"""The `map` and `brief` commands."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from assistant.agent import Agent
from assistant.gate import gate
from assistant.map_records import imported_records, read_records
from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing
from retrieval.tables.files import SUFFIXES
from ui.exports.files import BRIEF_FORMATS, MAP_FORMATS, export
from ui.render import maps


def draw_map(arguments: Namespace, settings: Settings) -> None:
    table = Path(arguments.records).expanduser() if arguments.records else None
    check_output(arguments.out, [f".{form}" for form in MAP_FORMATS], table)
    if arguments.refine and settings.quick:
        raise UnusableInputError("--refine uses the language model, which --quick rules out.")
    agent = Agent(settings)
    claim = agent.map_claim(" ".join(arguments.species), arguments.within, arguments.by)
    records = imported_records(claim.taxon, agent.sources)
    if table and claim.taxon:
        records, report = read_records(table, claim.taxon, agent.library)
        print(report, file=sys.stderr)
    (assessment,) = agent.assess([claim])
    if arguments.refine:
        with suppress(KeyboardInterrupt):
            for refined in tqdm(agent.refine(assessment), "Refining", len(assessment.parts), unit=" places"):
                assessment = refined
    verdict = gate(assessment, settings.allowed())
    _write(arguments.out, export(verdict, arguments.out.suffix[1:].lower(), settings, records=records))
    print(*verdict.notes, f"Wrote {arguments.out}. {maps.summary(verdict)}", file=sys.stderr)


def write_brief(arguments: Namespace, settings: Settings) -> None:
    words = " ".join(arguments.topic)
    table = Path(words).expanduser() if words.lower().endswith(SUFFIXES) else None
    check_output(arguments.out, [f".{form}" for form in BRIEF_FORMATS], table)
    agent = Agent(settings)
    claim = agent.brief_claim(table or words, arguments.within)
    with tqdm(bar_format="{desc} [{elapsed}]", leave=False) as bar:
        for progress in agent.run({"claims": [claim], "explain": False}):
            if isinstance(progress, str):
                bar.set_description_str(progress)
            else:
                verdict = gate(progress[0], settings.allowed())
    _write(arguments.out, export(verdict, arguments.out.suffix[1:].lower(), settings))
    unused = f" Rows that could not be used: {len(claim.unused)}." if claim.unused else ""
    print(f"Wrote {arguments.out}. {verdict.message}{unused}", file=sys.stderr)


def _write(out: Path, content: bytes) -> None:
    with replacing(out) as draft:
        draft.write_bytes(content)
