"""A gated brief, set out as a document: key findings, sections, what is not known, and numbered sources."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from assistant.wording import SAY, as_asked, brief_title, dated, likelihood, listing, percent

from assistant.assessment import Citation, Statement
from assistant.planning import Section
from assistant.verdict import Outcome, Verdict
from measures.open_qa.sentences import capitalised
from retrieval.documents.passages import SNAPSHOT_DATE, subject_of
from retrieval.taxa.taxonomy import Taxon

BRIEFS = SAY["briefs"]
HEADINGS = {Section(section): heading for section, heading in BRIEFS["headings"].items()}
AT_RISK = ("critically endangered", "endangered", "vulnerable")
MOST_KEY_FINDINGS, MOST_NAMED = 6, 12


@dataclass(frozen=True)
class Finding:
    taxon: Taxon
    section: Section
    text: str
    confidence: float
    quoted: bool
    """Its confidence is that the source supports it."""
    sources: tuple[int, ...]
    """Their numbers in the brief."""
    present: bool | None = None

    @property
    def words(self) -> str:
        return f"{likelihood(self.confidence)}{' supported by the source' * self.quoted}"


@dataclass(frozen=True)
class Brief:
    title: str
    scope: str
    findings: Sequence[Finding]
    unknown: Sequence[str]
    unused: Sequence[str]
    sources: Sequence[Citation]
    map: Verdict | None
    record: Mapping[str, str]
    """What is needed to repeat it."""

    @property
    def sections(self) -> dict[str, list[Finding]]:
        found: dict[str, list[Finding]] = {heading: [] for heading in HEADINGS.values()}
        for finding in self.findings:
            found[HEADINGS[finding.section]].append(finding)
        return {heading: findings for heading, findings in found.items() if findings}

    @property
    def key_findings(self) -> list[Finding]:
        """Species most at risk first, and at most two from any one section."""
        ranks = {section: rank for rank, section in enumerate(BRIEFS["key_order"])}

        def weight(finding: Finding) -> tuple[int, int, bool]:
            risk = next(
                (n for n, word in enumerate(AT_RISK) if f"as {word}" in finding.text.lower()), len(AT_RISK)
            )
            return ranks[finding.section], risk, finding.present is False

        several = len({finding.taxon for finding in self.findings}) > 1
        used: Counter[Section] = Counter()
        chosen = []
        for finding in sorted(self.findings, key=weight):
            used[finding.section] += 1
            if used[finding.section] <= (2 if several else 1):
                chosen.append(finding)
        return chosen[:MOST_KEY_FINDINGS]

    @property
    def reliability(self) -> str:
        wrong = sum(1 - finding.confidence for finding in self.findings)
        return str(
            BRIEFS["reliability"].format(
                count=len(self.findings), wrong=wrong, threshold=self.record["Threshold"]
            )
        )


def compose(verdict: Verdict, provenance: Mapping[str, str]) -> Brief:
    claim = verdict.claim
    numbers: dict[Citation, int] = {}
    findings: dict[tuple[Taxon, str], Finding] = {}
    rated = {
        f.claim.taxon
        for f in verdict.findings
        if f.claim.section == Section.STATUS and f.outcome is Outcome.ANSWERED
    }
    # A sentence that two sections quote goes under the more particular one.
    for found in sorted(verdict.findings, key=lambda found: found.claim.section == Section.OVERVIEW):
        taxon, section = found.claim.taxon, Section(found.claim.section)
        if section is Section.REPORTED and taxon in rated:
            continue
        if taxon and found.outcome is Outcome.ANSWERED and found.confidence:
            first = Statement(found.message, found.confidence, found.sources[:1])
            for statement in (first, *(found.statements if found.quoted else ())):
                cited = tuple(
                    numbers.setdefault(replace(s, quote=""), len(numbers) + 1) for s in statement.sources
                )
                finding = Finding(
                    taxon, section, statement.text, statement.confidence, found.quoted, cited, found.present
                )
                findings.setdefault((taxon, statement.text), finding)
    species = len({found.claim.taxon for found in verdict.findings})
    scope = "table" if claim.rows else "place" if not claim.taxon else "group" if species > 1 else "single"
    drawn = [found for found in verdict.findings if found.cells]  # Of the place, and then of the world.
    notes = [note for row in (claim, *claim.rows) for note in row.notes]
    return Brief(
        title=capitalised(brief_title(claim)),
        scope=" ".join([BRIEFS["scope"][scope].format(count=species - (scope == "group")), *notes]),
        findings=list(findings.values()),
        unknown=list(_unknown(verdict, scope)),
        unused=claim.unused,
        sources=list(numbers),
        map=next(
            (found for found in drawn if any(cell.present for cell in found.cells)),
            drawn[-1] if drawn else None,
        ),
        record={
            "Made": date.today().isoformat(),
            "Request": brief_title(claim),
            "Threshold": as_asked(verdict.threshold),
            **provenance,
        },
    )


def _unknown(verdict: Verdict, scope: str) -> Iterator[str]:
    for section, template in BRIEFS["unknown"].items():
        open_ones = [
            f.claim.taxon
            for f in verdict.findings
            if f.claim.section == section and f.outcome is not Outcome.ANSWERED
        ]
        if names := [subject_of(taxon) for taxon in open_ones if taxon]:
            yield template.format(names=listing(names, MOST_NAMED, others="other species"))
    if verdict.withheld:
        yield BRIEFS["unsure"].format(count=verdict.withheld)
    if scope in ("place", "group"):
        yield BRIEFS["incomplete"]
    yield BRIEFS["dated"].format(date=dated(SNAPSHOT_DATE))


def legend() -> list[tuple[str, str]]:
    """Each phrase of the likelihood scale, with the chances that it stands for."""
    return [
        (words, f"{percent(lowest)} or more" if lowest else "below that")
        for lowest, words in SAY["likelihoods"]
    ]
