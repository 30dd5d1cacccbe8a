"""Assessments with known figures, for testing the gate and what is shown without any fitted model."""

from assistant.assessment import Citation, Prediction, SourceWord
from assistant.claims import OccurrenceClaim
from retrieval.evidence import OccurrenceStatus
from retrieval.resolution import Found
from retrieval.text import Text

PAGE = Citation("Wikipedia", "https://example.org/page", "It lives somewhere.", "Page", "2024-09")
PREDICTED = ("native", "introduced", "basis", "words", "sources")


def word(status, place, source="The Register", **more):
    """A source's word. One from a file that ends in .csv is the user's own."""
    is_own = source.endswith(".csv")
    url, title = "" if is_own else "https://example.org/register", Text("records.title.checklist")
    cited = Citation(source, url, f"Listed as {status}.", title, "2026-01-02")
    return SourceWord(OccurrenceStatus(status), place, cited, is_own, **more)


def predicted(taxon, place, chance, **fields):
    """A prediction whose claim holds with this `chance`. `fields` are the prediction's or the claim's."""
    own = {name: fields.pop(name) for name in PREDICTED if name in fields}
    own.setdefault("sources", (*(each.cited for each in own.get("words", ())), PAGE))
    claim = OccurrenceClaim(Found(taxon), Found(place), **fields)
    return Prediction(claim=claim, present=chance > 0.5, confidence=round(max(chance, 1 - chance), 4), **own)
