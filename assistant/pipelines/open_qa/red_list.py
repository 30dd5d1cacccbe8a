"""Answering "Is the kakapo endangered?" with a pack's Red List category, as that pack's word."""

import re

from assistant.assessment import Quotation, Statement
from assistant.claims import OpenClaim
from assistant.pipelines import citations
from measures.open_qa.question import Question
from retrieval.evidence import Origin
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

WHETHER = re.compile(
    r"(?i)(?:\w+ )?(?<!what )(?<!which )(?<!how )(?:is|are)\b(?!.*\b(?:not|or|near)\b)"
    r".*?\b(critically endangered|endangered|threatened|extinct)(?: species)?\W*$"
)
ABOUT_THE_LISTING = re.compile(r"(?i)\b(?:why|when|who|how come)\b")
ANSWERS: dict[str, dict[str, tuple[str, ...]]] = {
    "critically endangered": {"yes": ("CR",), "no": ("LC", "NT", "VU", "EN")},
    "endangered": {"yes": ("EN", "CR"), "no": ("LC", "NT")},
    "threatened": {"yes": ("VU", "EN", "CR"), "no": ("LC", "NT")},
    "extinct": {"yes": ("EX",), "no": ("LC", "NT", "VU", "EN")},
}
"""The categories that settle each question. Any other is stated with neither a yes nor a no."""


def asks_for_category(question: Question) -> bool:
    """Whether a species' global category is all that is asked for."""
    if question.places or question.others or ABOUT_THE_LISTING.search(question.text):
        return False
    if question.topic.name == "status":
        return question.is_plain
    return tuple(question.words) == ("extinct",) and WHETHER.match(question.text) is not None


def from_packs(claim: OpenClaim, results: SourceResults) -> Quotation | None:
    """The answer, if the packs have a category for each species that the question's name may mean."""
    question = claim.question
    ratings = {
        subject: results.red_list[subject] for subject in question.subjects if subject in results.red_list
    }
    in_packs = [subject for subject, (_, origin) in ratings.items() if origin.edition]
    if not (in_packs and len(in_packs) == len(question.subjects) and asks_for_category(question)):
        return None
    asked = WHETHER.match(question.text) if len(ratings) == 1 else None
    answers = ANSWERS[asked[1].lower()] if asked else {}
    sentences = tuple(_statement(subject, *rating, answers) for subject, rating in ratings.items())
    sources = tuple(dict.fromkeys(source for sentence in sentences for source in sentence.sources))
    cautions = (Text("open_qa.cautions.pack_status"),)
    return Quotation(claim=claim, sources=sources, cautions=cautions, sentences=sentences)


def _statement(taxon: Taxon, code: str, origin: Origin, answers: dict[str, tuple[str, ...]]) -> Statement:
    answer = next((answer for answer, codes in answers.items() if code in codes), "category")
    cited = citations.of_origin(origin, Text("records.title.red_list"))
    category = Text(f"open_qa.categories.{code}")
    text = Text(f"open_qa.red_list.{answer}", source=cited.name, taxon=taxon, category=category)
    return Statement(text, (cited,))
