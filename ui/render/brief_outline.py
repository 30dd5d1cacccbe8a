"""What a gated brief says, in any format: its statements, its key findings and what is not known."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from assistant.assessment import Citation, Section, Statement
from assistant.claims import BriefClaim
from assistant.gate.descriptions import brief_title
from assistant.planning.briefs import MOST_BRIEFED
from assistant.verdict import Outcome, Verdict
from retrieval.documents.passages import SNAPSHOT_DATE
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, first_few, joined
from ui.render.confidence import label

HEADINGS = {
    Text("briefs.headings.overview"): (Section.OVERVIEW,),
    Text("briefs.headings.occurrence"): (Section.OCCURRENCE, Section.RANGE),
    Text("briefs.headings.status"): (Section.STATUS, Section.REPORTED),
    Text("briefs.headings.threats"): (Section.THREATS,),
}
KEY_ORDER = ("occurrence", "status", "reported", "threats", "range", "overview")
"""The sections in the order in which they supply key findings."""
AT_RISK = ("as critically endangered", "as endangered", "as vulnerable")
"""How the sources give a Red List category, the worst first."""
MOST_KEY_FINDINGS, MOST_NAMED = 6, 12


@dataclass(frozen=True, kw_only=True)
class BriefStatement(Statement):
    """A statement or a quotation, with what it is about."""

    taxon: Taxon
    section: Section
    is_absence: bool

    @property
    def label(self) -> Text:
        return label(self)

    @property
    def priority(self) -> tuple[int, int, bool]:
        """A sort key: within a section, the species most at risk come first, and absences last."""
        risk = next((n for n, words in enumerate(AT_RISK) if words in str(self.text).lower()), len(AT_RISK))
        return KEY_ORDER.index(self.section), risk, self.is_absence


@dataclass(frozen=True)
class BriefOutline:
    subject: Text | str
    threshold: float
    scope: Text
    statements: Sequence[BriefStatement]
    unknown: Sequence[Text]
    unused: Sequence[Text]
    """Why each row of a table could not be used."""
    map: Verdict | None
    map_note: Text | None
    """Why the map is of the world, and not of the brief's place."""
    made: str

    @property
    def title(self) -> Text:
        return Text("briefs.document.title", title=self.subject)

    @cached_property
    def sources(self) -> dict[Citation, int]:
        """Each source with its number, in the order in which the sections cite them."""
        cited = (s for own in self.by_heading.values() for statement in own for s in statement.sources)
        return {source: number for number, source in enumerate(dict.fromkeys(cited), 1)}

    def numbers(self, statement: Statement) -> list[int]:
        return [self.sources[source] for source in statement.sources]

    @property
    def by_heading(self) -> dict[Text, list[BriefStatement]]:
        return {
            heading: own
            for heading, sections in HEADINGS.items()
            if (own := [statement for statement in self.statements if statement.section in sections])
        }

    @property
    def key_findings(self) -> list[BriefStatement]:
        """The first statement of each section, or the first two if the brief is on several taxa."""
        most = min(2, len({statement.taxon for statement in self.statements}))
        taken, chosen = Counter[Section](), list[BriefStatement]()
        for statement in sorted(self.statements, key=lambda statement: statement.priority):
            if any((s.section, s.taxon) == (statement.section, statement.taxon) for s in chosen):
                continue
            taken[statement.section] += 1
            if taken[statement.section] <= most:
                chosen.append(statement)
        return chosen[:MOST_KEY_FINDINGS]

    @property
    def reliability(self) -> Text:
        """How many statements are expected to be wrong. Quotations have no confidence, so count apart."""
        doubts = [1 - s.confidence for s in self.statements if s.confidence is not None]
        attributed = sum(s.is_attributed for s in self.statements)
        quotations = len(self.statements) - len(doubts) - attributed
        stated, quoted = ("statements", "also_quoted") if doubts else ("no_statements", "only_quoted")
        return joined(
            Text(
                f"briefs.reliability.{stated}", count=len(doubts), wrong=sum(doubts), threshold=self.threshold
            ),
            Text(f"briefs.reliability.{quoted}", count=quotations) if quotations else None,
            Text("briefs.reliability.attributed", count=attributed) if attributed else None,
        )


def outline(verdict: Verdict) -> BriefOutline:
    claim = verdict.claim
    assert isinstance(claim, BriefClaim)
    taxa = len({part.claim.taxon for part in verdict.findings})
    scope = "table" if claim.rows else "place" if not claim.taxon else "group" if taxa > 1 else "single"
    scope = "filtered" if claim.filters else scope
    count = taxa - 1 if scope == "group" else taxa
    notes = (note for row in (claim, *claim.rows) for note in row.notes)
    # The map of the place is shown if it finds the taxon in its parts, and otherwise that of the world.
    maps = [part for part in verdict.findings if part.cells]
    occupied = [part for part in maps if len(part.cells) > 1 and any(cell.present for cell in part.cells)]
    shown = next(iter(occupied or maps[::-1]), None)
    return BriefOutline(
        subject=brief_title(claim),
        threshold=verdict.threshold,
        scope=joined(Text(f"briefs.scope.{scope}" if count else "briefs.scope.empty", count=count), *notes),
        statements=_statements(verdict.findings),
        unknown=list(_unknown(verdict, is_selection=scope in ("place", "group", "filtered"))),
        unused=claim.unused,
        map=shown,
        map_note=Text("briefs.document.world_map", place=claim.place)
        if maps and shown is not maps[0]
        else None,
        made=date.today().isoformat(),
    )


def _statements(parts: Sequence[Verdict]) -> list[BriefStatement]:
    """Each answered sentence once. One that two sections quote goes under the more particular of them."""
    answered = [part for part in parts if part.outcome is Outcome.ANSWERED]
    rated = {part.claim.taxon for part in answered if part.section is Section.STATUS}
    statements: dict[tuple[Taxon, Text | str], BriefStatement] = {}
    for part in sorted(answered, key=lambda part: part.section is Section.OVERVIEW):
        taxon, section = part.claim.taxon, part.section
        if not (taxon and section) or (section is Section.REPORTED and taxon in rated):
            continue
        is_attributed = part.confidence is None and not part.quoted
        first = Statement(part.text, part.sources[:1], part.confidence, is_attributed)
        for own in (first, *part.statements) if part.quoted or section is Section.OCCURRENCE else (first,):
            sources = tuple(replace(source, quote="") for source in own.sources)
            statement = BriefStatement(
                own.text,
                sources,
                own.confidence,
                own.is_attributed,
                taxon=taxon,
                section=section,
                is_absence=part.present is False,
            )
            statements.setdefault((taxon, own.text), statement)
    return list(statements.values())


def _unknown(verdict: Verdict, is_selection: bool) -> Iterator[Text]:
    """What the brief leaves unsaid. `is_selection` means that it picked some species out of many."""
    unanswered = [part for part in verdict.findings if part.outcome is not Outcome.ANSWERED]
    for section in (Section.OCCURRENCE, Section.RANGE, Section.STATUS, Section.THREATS):
        taxa = [part.claim.taxon for part in unanswered if part.section is section]
        if names := [Text("briefs.unknown.name", taxon=taxon) for taxon in taxa]:
            yield Text(
                f"briefs.unknown.{section}", names=first_few(names, MOST_NAMED, "general.other_species")
            )
    for part in verdict.findings:  # Such as that the user's checklists disagree.
        if part.section is Section.OCCURRENCE:
            yield from (note for note in part.notes if note not in verdict.notes)
    yield from (note for note in verdict.notes if note not in verdict.claim.notes)
    if verdict.withheld:
        yield Text("briefs.unknown.unnamed", count=verdict.withheld)
    if is_selection:
        yield Text("briefs.unknown.incomplete", count=MOST_BRIEFED)
    yield Text("briefs.unknown.dated", date=SNAPSHOT_DATE)
