"""The case for an open answer, and what to do when there is none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from assistant.assessment import Assessment, Citation, EvidenceDetail, Reason
from assistant.claims import Claim
from assistant.pipelines import citations
from assistant.pipelines.occurrence.pages import ncbi, wikipedia
from assistant.pipelines.occurrence.reasons import MOST_REASONS, NOTICEABLE
from assistant.wording import SAY, dated, listing
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.confidence import Choice
from measures.open_qa.features import CandidateContext, lacking
from measures.open_qa.question import Question
from measures.open_qa.sentences import capitalised, stems
from measures.open_qa.status import CATEGORY
from retrieval.documents.passages import SNAPSHOT_DATE, Passage, subject_of
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon

OPEN = SAY["open"]
MOST_LACKING = 3


def cited(taxon: Taxon, passage: Passage | None) -> Citation:
    if passage and passage.chunk:
        return citations.quoted(passage.chunk, passage.text)
    return wikipedia(taxon, passage.text) if passage else ncbi(taxon)


def unanswered(
    claim: Claim,
    question: Question,
    pages: Sequence[Taxon],
    further: Sequence[Passage],
    findings: SourceResults,
) -> Assessment:
    """All that may be shown with no answer. None of it depends on what the answer would have been."""
    instead = [question.renamed(question.text, name) for name in question.suggestions]
    if claim.taxon and question.statement and not question.apart:
        instead += [
            SAY["questions"]["plain"]["occurrence"].format(taxon=claim.taxon.name, place=p)
            for p in question.places[:1]
        ]
    if question.topic.name != "overview":
        instead += [f"Tell me about {subject_of(page)}" for page in pages[:1] if page.lead]
    read = {p.chunk.origin: citations.quoted(p.chunk, "") for p in further if p.chunk}
    rated = [rating for subject in question.subjects if (rating := findings.red_list.get(subject))]
    ratings = [OPEN["red_list"].format(category=OPEN["categories"].get(code, code)) for code, _ in rated]
    return Assessment(
        claim,
        missing=(OPEN["read_more"],) if further else tuple(_missing(question, pages)),
        sources=(
            *(wikipedia(page) if page.lead else ncbi(page) for page in pages),
            *read.values(),
            *(citations.source(origin, "Red List category") for _, origin in rated),
        ),
        instead=tuple(instead),
        cautions=(*cautions(question), *ratings, *citations.outages(findings.missing)),
    )


def is_disputed(question: Question, answer: Candidate, findings: SourceResults) -> bool:
    """GBIF gives another Red List category than the answer does."""
    code, _ = findings.red_list.get(answer.taxon) or ("", None)
    said = {found.replace("-", " ") for found in CATEGORY.findall(answer.evidence.lower())}
    return (
        bool(code and said) and question.topic.name == "status" and OPEN["categories"].get(code) not in said
    )


def cautions(question: Question, said: str = "") -> tuple[str, ...]:
    applies = {
        OPEN["harm"]: question.harm,
        OPEN["status"].format(date=dated(SNAPSHOT_DATE)): question.topic.name == "status"
        or CATEGORY.search(f"{question.text} {said}".lower()),
    }
    return tuple(caution for caution, needed in applies.items() if needed)


def _missing(question: Question, pages: Sequence[Taxon]) -> Iterator[str]:
    leads = " ".join(page.lead for page in pages)
    lacking_words = [f"“{word}”" for word in question.words if not stems(word) <= stems(leads)]
    if not pages:
        yield OPEN["unknown"].format(name=question.name) if question.name else OPEN["no_subject"]
    elif not leads:
        yield SAY["missing"]["page"].format(taxon=pages[0].name)
    elif 0 < len(lacking_words) <= MOST_LACKING:
        yield OPEN["unmentioned"].format(words=listing(lacking_words, joiner="or"))
    else:
        yield OPEN["unsettled"]
    if leads:
        yield OPEN["read_on"]


def reasons(choice: Choice) -> tuple[Reason, ...]:
    """Whose words the answer rests on, then the families of measures that moved the confidence most."""
    answer, shap_values = choice.seen.answer, choice.influences
    basis = "taxonomy" if answer.passage is None else answer.relation.name.lower()
    page = subject_of(answer.taxon)
    if answer.passage and (chunk := answer.passage.chunk):
        basis, page = "opening" if answer.passage.is_opening else "body", chunk.origin.source
    first = Reason(OPEN["basis"][basis].format(page=page), answer.relation is PassageRelation.OWN)
    told = (family for family in shap_values if family in OPEN["reasons"] and _applies(family, choice.seen))
    strong = sorted(
        (f for f in told if abs(shap_values[f]) >= NOTICEABLE), key=lambda f: -abs(shap_values[f])
    )
    worded = [
        Reason(OPEN["reasons"][family][shap_values[family] < 0], shap_values[family] > 0) for family in strong
    ]
    return (first, *[reason for reason in worded if reason.text][: MOST_REASONS - 1])


def _applies(family: str, seen: CandidateContext) -> bool:
    """A measure that is missing still has a push, but nothing to say."""
    answer = seen.answer
    if family in ("relevance", "coverage", "agreement", "wording"):
        return answer.passage is not None and (family != "coverage" or bool(seen.question.words))
    if family in ("answers", "entailment"):
        return answer.passage is not None and (
            answer.says is None if family == "answers" else answer.entails >= 0
        )
    if family == "classification":
        return answer.passage is None
    return family != "reading" or seen.question.guessed


def detail(seen: CandidateContext) -> EvidenceDetail:
    """The samples themselves are unchecked, so only their agreement is shown."""
    samples = seen.drafts.samples if seen.drafts else []
    return EvidenceDetail(
        agreeing=tuple(lacking(seen.question, seen.answer, sample) < 1 / 2 for sample in samples),
        passages=tuple(cited(c.taxon, c.passage) for c in (seen.answer, *seen.rivals) if c.passage),
    )


def remark(seen: CandidateContext, drafted: bool) -> str:
    """Who worded the answer, and how often the language model's samples gave it."""
    wording = OPEN["drafted"] if drafted else OPEN["extracted"] if seen.answer.passage else ""
    if not (seen.drafts and seen.drafts.samples):
        return str(wording)
    samples = detail(seen).agreeing
    agreeing = sum(samples)
    return capitalised(f"{wording} {OPEN['samples'].format(agreeing=agreeing, asked=len(samples))}".strip())
