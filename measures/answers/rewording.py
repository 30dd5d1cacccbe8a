"""Whether the language model's draft may stand in for the extracted sentence."""

from __future__ import annotations

from measures.answers import care
from measures.answers.candidates import Bearing, Candidate
from measures.answers.drafts import Drafts
from measures.answers.question import Question
from measures.answers.readers import Readers
from measures.answers.signs import lacking
from measures.answers.support import SupportModel, doubts
from measures.answers.wordings import capitalised, verdict_and_reason

WELL_SUPPORTED = 0.9
FEWEST_WORDS = 3


def reworded(
    question: Question, answer: Candidate, drafts: Drafts, check: SupportModel, readers: Readers
) -> tuple[str, float]:
    """The sentence to give, and the chance that the answer's passage supports it where it is a draft.

    A draft must give the same answer. It is never trusted to speak of harm or status, nor to keep clear
    that a passage is about some other taxon.
    """
    says, sentence = verdict_and_reason(drafts.text)
    usable = (
        answer.passage is not None
        and answer.bearing is Bearing.OWN
        and question.topic.name != "status"
        and len(sentence.split()) >= FEWEST_WORDS
        and says == answer.says
        and lacking(question, answer, drafts.text) == 0
        and care.may_be_said(sentence)
        and not (question.harm or care.concerns_harm(sentence))
    )
    if (
        usable
        and (chance := check.chance(doubts([answer.evidence], [sentence], readers))[0]) >= WELL_SUPPORTED
    ):
        return capitalised(drafts.text), float(chance)
    return answer.text, 1.0
