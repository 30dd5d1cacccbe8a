"""Explaining an open answer, and saying what is missing when there is none."""

from collections.abc import Iterator, Sequence

from assistant.assessment import Assessment, Citation, Explanation, Reason
from assistant.claims import OpenClaim
from assistant.pipelines import citations
from assistant.pipelines.pipeline import MOST_REASONS, strongest
from measures.open_qa.candidates import Candidate, PassageRelation
from measures.open_qa.confidence import Choice
from measures.open_qa.question import Question
from measures.open_qa.sentences import stems
from measures.open_qa.status import CATEGORY
from measures.open_qa.uncertainty import CandidateContext, lacking
from retrieval.documents.passages import SNAPSHOT_DATE, Passage, subject_of
from retrieval.evidence import Origin
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, joined

MOST_LACKING = 3
RED_LIST = {
    "LC": "least concern", "NT": "near threatened", "VU": "vulnerable", "EN": "endangered",
    "CR": "critically endangered", "EW": "extinct in the wild", "EX": "extinct", "DD": "data deficient",
}  # fmt: skip
"""Each category's code, and its name as the English passages have it."""
ALWAYS_TOLD = ("track record", "fluency", "sampling", "dropout", "draft", "expertise")
"""The families of measures that have something to say of any answer."""


def cited(taxon: Taxon, passage: Passage | None) -> Citation:
    """Cite an answer's passage. One with no passage comes from the classification."""
    if passage and passage.chunk:
        return citations.of_chunk(passage.chunk, passage.text)
    return citations.wikipedia(taxon, passage.text) if passage else citations.ncbi(taxon)


def unanswered(
    claim: OpenClaim, pages: Sequence[Taxon], articles: Sequence[Passage], results: SourceResults
) -> Assessment:
    """All that may be shown with no answer. None of it depends on what the answer would have been."""
    question = claim.question
    instead: list[Text | str] = [question.renamed(question.text, name) for name in question.suggestions]
    if claim.taxon and question.places and question.statement and not question.apart:
        instead.append(Text("requests.occurrence", taxon=claim.taxon.name, place=question.places[0]))
    if question.topic.name != "overview" and pages and pages[0].lead:
        instead.append(Text("requests.overview", taxon=pages[0]))
    searched = {p.chunk.origin: citations.of_chunk(p.chunk) for p in articles if p.chunk}
    rated = [rating for subject in question.subjects if (rating := results.red_list.get(subject))]
    return Assessment(
        claim=claim,
        missing=(Text("open_qa.missing.read_more"),) if articles else tuple(_missing(question, pages)),
        sources=(
            *(citations.wikipedia(page) if page.lead else citations.ncbi(page) for page in pages),
            *searched.values(),
            *(citations.of_origin(origin, Text("records.title.red_list")) for _, origin in rated),
        ),
        instead=tuple(instead),
        cautions=(
            *cautions(question),
            *(_rating(code, origin) for code, origin in rated),
            *results.outages,
        ),
    )


def _rating(code: str, origin: Origin) -> Text:
    category = Text(f"open_qa.categories.{code}") if code in RED_LIST else code
    if origin.edition:
        return Text("open_qa.cautions.pack_category", source=origin.source, category=category)
    return Text("open_qa.cautions.red_list", category=category)


def is_disputed(question: Question, answer: Candidate, results: SourceResults) -> bool:
    """Whether a source gives another Red List category than the answer does."""
    code, _ = results.red_list.get(answer.taxon) or ("", None)
    named = {found.replace("-", " ") for found in CATEGORY.findall(answer.evidence.lower())}
    return bool(code and named) and question.topic.name == "status" and RED_LIST.get(code) not in named


def cautions(question: Question, quoted: str = "") -> Iterator[Text]:
    if question.harm:
        yield Text("open_qa.cautions.harm")
    if question.topic.name == "status" or CATEGORY.search(f"{question.text} {quoted}".lower()):
        yield Text("open_qa.cautions.status", date=SNAPSHOT_DATE)


def _missing(question: Question, pages: Sequence[Taxon]) -> Iterator[Text]:
    leads = " ".join(page.lead for page in pages)
    unmentioned = tuple(word for word in question.words if not stems(word) <= stems(leads))
    if not pages:
        yield Text(
            "open_qa.missing.unknown" if question.name else "open_qa.missing.subject", name=question.name
        )
    elif not leads:
        yield Text("occurrence.missing.page", taxon=pages[0])
    elif 0 < len(unmentioned) <= MOST_LACKING:
        yield Text("open_qa.missing.unmentioned", words=unmentioned)
        if question.topic.name == "cause":  # Asking why takes for granted that it is so.
            yield Text("open_qa.missing.premise")
    else:
        yield Text("open_qa.missing.unsettled")
    if leads:
        yield Text("open_qa.missing.read_on")


def explanation(choice: Choice, drafted: bool) -> Explanation:
    """`drafted` says that the answer is in the language model's words, and not the passage's."""
    context, answer = choice.context, choice.context.answer
    told = [
        Reason(Text(f"open_qa.{'raised' if raised else 'lowered'}.{family}"), raised)
        for family in strongest(choice.influences)
        if _is_told(family, raised := bool(choice.influences[family] > 0), context)
    ]
    # The samples themselves are unchecked, so only their agreement is shown.
    samples = context.drafts.samples if context.drafts else []
    agreeing = tuple(lacking(context.question, answer, sample) < 1 / 2 for sample in samples)
    wording = "open_qa.model.drafted" if drafted else "open_qa.model.extracted"
    return Explanation(
        (Reason(_basis(answer), answer.relation is PassageRelation.OWN), *told[: MOST_REASONS - 1]),
        joined(
            Text(wording) if drafted or answer.passage else None,
            Text("open_qa.model.samples", agreeing=sum(agreeing), count=len(samples)) if samples else None,
        ),
        tuple(cited(c.taxon, c.passage) for c in (answer, *context.rivals) if c.passage),
        agreeing=agreeing,
    )


def _basis(answer: Candidate) -> Text:
    """Whose words the answer rests on."""
    if answer.passage is None:
        return Text("open_qa.basis.taxonomy")
    if chunk := answer.passage.chunk:
        part = "opening" if answer.passage.is_opening else "body"
        return Text(f"open_qa.basis.{part}", page=chunk.origin.source)
    return Text(f"open_qa.basis.{answer.relation.name.lower()}", page=subject_of(answer.taxon))


def _is_told(family: str, raised: bool, context: CandidateContext) -> bool:
    """Whether a family of measures has a reason to give. One that was not measured has an influence too."""
    answer, has_passage = context.answer, context.answer.passage is not None
    return family in ALWAYS_TOLD or {
        "relevance": has_passage,
        "agreement": has_passage,
        "coverage": has_passage and bool(context.question.words),
        "wording": has_passage and not raised,
        "answers": has_passage and answer.says is None,
        "entailment": has_passage and answer.entails >= 0,
        "classification": not has_passage,
        "parsing": context.question.guessed and not raised,
    }.get(family, False)
