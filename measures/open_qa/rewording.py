"""Whether the language model's draft may stand in for the extracted sentence."""

from measures.open_qa import safety
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.drafts import Drafts
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.question import Question
from measures.open_qa.sentences import capitalised, verdict_and_reason
from measures.open_qa.support import SupportModel, doubts
from measures.open_qa.uncertainty import lacking

WELL_SUPPORTED = 0.9
FEWEST_WORDS = 3


def reworded(
    question: Question, answer: Candidate, drafts: Drafts, check: SupportModel, models: PassageModels
) -> tuple[str, float]:
    """The draft and the chance that the answer's passage supports it, or else the answer's own text and 1.

    A draft must give the same answer. No draft is trusted to speak of harm or status, nor to keep clear
    that a passage is about some other taxon.
    """
    says, sentence = verdict_and_reason(drafts.text)
    usable = (
        answer.passage is not None
        and answer.relation is PassageRelation.OWN
        and question.topic.name != "status"
        and len(sentence.split()) >= FEWEST_WORDS
        and says == answer.says
        and lacking(question, answer, drafts.text) == 0
        and safety.may_be_said(sentence)
        and not (question.harm or safety.concerns_harm(sentence))
    )
    chance = float(check.chance(doubts([answer.evidence], [sentence], models))[0]) if usable else 0
    return (capitalised(drafts.text), chance) if chance >= WELL_SUPPORTED else (answer.text, 1.0)
