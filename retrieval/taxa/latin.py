"""Parsing Latin names with GBIF's parser, and spotting those that do not identify one species."""

import re

import nameparser

from retrieval.resolution import Unresolved
from retrieval.text import Text

CROSS = re.compile(r"[A-Za-z]{3,} [a-z]{3,}(?: [^()]*?| \([^()x×]*\).*?)?(?: [xX] | ?× ?)[A-Za-z]")
DOUBT = re.compile(r"(?i)\b(?:aff|cf|nr)\b")
MISAPPLIED = re.compile(r"\bauct|\bsensu .*\bnon\b")


def parse(text: str) -> object:
    """The parser's result. It needs the capital of the genus, which people often leave out."""
    return nameparser.parse_all([text.capitalize() if text.isupper() or text[:1].islower() else text])[0]


def objection(text: str) -> Unresolved | None:
    """Why a name is not that of the species which it holds, as for "Rana aff. temporaria" or a cross."""
    if CROSS.match(text):
        return Unresolved(text, Text("names.cross", name=text), ambiguous=True)
    parsed = parse(text)
    in_doubt = isinstance(parsed, nameparser.Informal) and bool(DOUBT.search(text))
    if isinstance(parsed, nameparser.ParsedName) and parsed.specific_epithet:
        if MISAPPLIED.search(parsed.taxonomic_note or "") or ("hort." in text and " non " in text):
            return Unresolved(text, Text("names.misapplied", name=text), ambiguous=True)
        qualified = set(parsed.epithet_qualifier or ()) - {"INFRASPECIFIC"}
        in_doubt = bool(qualified or DOUBT.search(parsed.unparsed or "") or (parsed.doubtful and "/" in text))
    return Unresolved(text, Text("names.in_doubt", name=text), ambiguous=True) if in_doubt else None
