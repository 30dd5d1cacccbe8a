"""Conservation status, stated directly where a sentence gives just one Red List category."""

import re
from dataclasses import replace

from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.question import Question
from retrieval.text import Text

CATEGORY = re.compile(
    r"(?:critically )?endangered(?! species act)(?<!of endangered)|vulnerable(?! to (?!extinction))|"
    r"near[ -]threatened|least[ -]concern|data[ -]deficient|extinct in the wild"
)
QUALIFIED = re.compile(
    r"\b(?:not|no longer|formerly|previously|until|once|subspecies|populations?|locally|state)\b"
)
WHETHER = re.compile(r"(?i)(?:\w+ )?(?<!what )(?<!which )(?<!how )(?:is|are)\b(?!.*critically).*\bendangered")
IS_ENDANGERED = {
    "endangered": True,
    "critically endangered": True,
    "least concern": False,
    "near threatened": False,
}
TEMPLATES = {None: "facts.status", True: "facts.endangered", False: "facts.not_endangered"}


def with_status(question: Question, candidate: Candidate) -> Candidate:
    """State the category, with a yes or no for "Is it endangered?" unless the category lies between them."""
    sentence = candidate.evidence.lower()
    categories = {match.replace("-", " ") for match in CATEGORY.findall(sentence)}
    is_own_species = candidate.relation is PassageRelation.OWN and not candidate.taxon.is_group
    if len(categories) != 1 or QUALIFIED.search(sentence) or not is_own_species:
        return candidate
    (category,) = categories
    says = IS_ENDANGERED.get(category) if WHETHER.match(question.text) else None
    text = Text(TEMPLATES[says], taxon=candidate.taxon, category=category)
    return replace(candidate, text=str(text), span=category, says=says)
