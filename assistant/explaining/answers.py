"""The case for an open answer, and what to do when there is none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from assistant.assessment import Assessment, Reason, Source, Workings
from assistant.claims import Claim
from assistant.explaining import outside
from assistant.explaining.case import MOST_REASONS, NOTICEABLE
from assistant.explaining.pages import ncbi, wikipedia
from assistant.wording import SAY, dated, listing
from measures.answers.candidates import Bearing, Candidate
from measures.answers.confidence import Choice
from measures.answers.question import Question
from measures.answers.signs import Seen, lacking
from measures.answers.status import CATEGORY
from measures.answers.wordings import capitalised, stems
from retrieval.documents.passages import SNAPSHOT_DATE, Passage, subject_of
from retrieval.sources import Findings
from retrieval.taxa.taxonomy import Taxon

OPEN = SAY["open"]
MOST_LACKING = 3


def cited(taxon: Taxon, passage: Passage | None) -> Source:
    if passage and passage.chunk:
        return outside.quoted(passage.chunk, passage.text)
    return wikipedia(taxon, passage.text) if passage else ncbi(taxon)


def unanswered(
    claim: Claim, question: Question, pages: Sequence[Taxon], further: Sequence[Passage], findings: Findings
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
    read = {p.chunk.origin: outside.quoted(p.chunk, "") for p in further if p.chunk}
    rated = [rating for subject in question.subjects if (rating := findings.red_list.get(subject))]
    ratings = [OPEN["red_list"].format(category=OPEN["categories"].get(code, code)) for code, _ in rated]
    return Assessment(
        claim,
        missing=(OPEN["read_more"],) if further else tuple(_missing(question, pages)),
        sources=(
            *(wikipedia(page) if page.lead else ncbi(page) for page in pages),
            *read.values(),
            *(outside.source(origin, "Red List category") for _, origin in rated),
        ),
        instead=tuple(instead),
        cautions=(*cautions(question), *ratings, *outside.outages(findings.missing)),
    )


def is_disputed(question: Question, answer: Candidate, findings: Findings) -> bool:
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
    answer, pushes = choice.seen.answer, choice.influences
    basis = "taxonomy" if answer.passage is None else answer.bearing.name.lower()
    page = subject_of(answer.taxon)
    if answer.passage and (chunk := answer.passage.chunk):
        basis, page = "opening" if answer.passage.is_opening else "body", chunk.origin.source
    first = Reason(OPEN["basis"][basis].format(page=page), answer.bearing is Bearing.OWN)
    told = (family for family in pushes if family in OPEN["reasons"] and _applies(family, choice.seen))
    strong = sorted((f for f in told if abs(pushes[f]) >= NOTICEABLE), key=lambda f: -abs(pushes[f]))
    worded = [Reason(OPEN["reasons"][family][pushes[family] < 0], pushes[family] > 0) for family in strong]
    return (first, *[reason for reason in worded if reason.text][: MOST_REASONS - 1])


def _applies(family: str, seen: Seen) -> bool:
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


def workings(seen: Seen) -> Workings:
    """The samples themselves are unchecked, so only their agreement is shown."""
    samples = seen.drafts.samples if seen.drafts else []
    return Workings(
        agreeing=tuple(lacking(seen.question, seen.answer, sample) < 1 / 2 for sample in samples),
        passages=tuple(cited(c.taxon, c.passage) for c in (seen.answer, *seen.rivals) if c.passage),
    )


def remark(seen: Seen, drafted: bool) -> str:
    """Who worded the answer, and how often the language model's samples gave it."""
    wording = OPEN["drafted"] if drafted else OPEN["extracted"] if seen.answer.passage else ""
    if not (seen.drafts and seen.drafts.samples):
        return str(wording)
    samples = workings(seen).agreeing
    agreeing = sum(samples)
    return capitalised(f"{wording} {OPEN['samples'].format(agreeing=agreeing, asked=len(samples))}".strip())
