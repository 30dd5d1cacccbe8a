"""Conservation status, said directly where a sentence gives just one category."""

import re
from dataclasses import replace

from measures.open_qa.candidates import Candidate
from measures.open_qa.question import Question
from measures.open_qa.sentences import capitalised
from retrieval.documents.passages import subject_of

CATEGORY = re.compile(
    r"(?:critically )?endangered(?! species act)(?<!of endangered)|vulnerable(?! to (?!extinction))|"
    r"near[ -]threatened|least[ -]concern|data[ -]deficient|extinct in the wild"
)
QUALIFIED = re.compile(
    r"\b(?:not|no longer|formerly|previously|until|once|subspecies|populations?|locally|state)\b"
)
WHETHER = re.compile(r"(?i)(?:\w+ )?(?<!what )(?<!which )(?<!how )(?:is|are)\b(?!.*critically).*\bendangered")
ENDANGERED = {
    "endangered": True,
    "critically endangered": True,
    "least concern": False,
    "near threatened": False,
}


def with_status(question: Question, candidate: Candidate) -> Candidate:
    """ "Is it endangered?" also gets a yes or a no, unless the category lies between the two."""
    sentence = candidate.evidence.lower()
    categories = {found.replace("-", " ") for found in CATEGORY.findall(sentence)}
    if len(categories) != 1 or QUALIFIED.search(sentence) or candidate.taxon.is_group or candidate.relation:
        return candidate
    (category,) = categories
    text = f"{subject_of(candidate.taxon)} is listed as {category}."
    says = ENDANGERED.get(category) if WHETHER.match(question.text) else None
    text = capitalised(text) if says is None else f"{'Yes' if says else 'No'}, {text}"
    return replace(candidate, text=text, span=category, says=says)
