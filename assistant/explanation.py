"""Putting the evidence into plain words: sources, reasons, and what is missing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from assistant.assessment import Assessment, Reason, Source
from assistant.claims import Claim, Kind
from assistant.wording import SAY, listing, place_called, with_article
from measures.evidence.features import Features
from measures.evidence.model import Evidence
from measures.evidence.range_text import INSIDE
from measures.evidence.relatives import circles
from measures.language.reading import VOTES, Reading
from retrieval.places.gazetteer import Level, Place, area_of
from retrieval.ranges.grounding import Mention, Role
from retrieval.taxa.taxonomy import UNLISTED, Taxon

NOTICEABLE = 0.15
"""The smallest change of log-odds that is worth a reason."""
MOST_REASONS, MOST_AREAS, LONGEST_QUOTE = 5, 6, 320
MATCH = 0.3


class Explainer:
    def __init__(self, features: Features) -> None:
        self.features, self.library = features, features.library
        self.mentions = lru_cache(20_000)(self._mentions)
        self.elsewhere = lru_cache(20_000)(self._elsewhere)

    def _mentions(self, page: Taxon) -> list[Mention]:
        return [m for m in self.library.grounder.ground(page.lead) if m.role is not Role.ASIDE]

    def _area_names(self, mentions: Sequence[Mention]) -> str:
        return self._listed([mention.area for mention in mentions])

    def _listed(self, areas: Sequence[int]) -> str:
        return listing([with_article(self.library.gazetteer.area_name(area)) for area in areas], MOST_AREAS)

    def _touching(self, page: Taxon, place: Place) -> list[Mention]:
        """The page's mentions that overlap the place, the most exact first."""
        gazetteer = self.library.gazetteer
        inside = np.zeros(len(gazetteer.km2), dtype=bool)
        inside[gazetteer.points(area_of(place.index))] = True
        size = len(gazetteer.points(area_of(place.index)))
        fits = {}
        for mention in self.mentions(page):
            points = gazetteer.points(mention.area)
            if (shared := np.count_nonzero(inside[points])) >= MATCH * min(size, len(points)):
                fits[mention] = shared / len(points)
        return sorted(fits, key=fits.__getitem__, reverse=True)

    def _elsewhere(self, taxon: Taxon) -> str:
        dossier = self.features.dossier(taxon)
        lived = [m for m in self.mentions(dossier.page) if m.role <= Role.SEASONAL]
        introduced = [m for m in self.mentions(dossier.page) if m.role is Role.INTRODUCED]
        if lived and "extinct" not in dossier.traits:
            exact = [mention for mention in lived if not mention.container]
            wide = [mention for mention in lived if mention.container]
            text = SAY["elsewhere"]["page"].format(
                areas=self._area_names(exact if len(exact) <= MOST_AREAS or not wide else [*wide, *exact])
            )
            return text + (
                SAY["elsewhere"]["introduced"].format(areas=self._area_names(introduced))
                if introduced
                else ""
            )
        for group, tally in zip(circles(taxon), dossier.tallies, strict=True):
            if tally.pages:
                top = self.library.atlas.areas[
                    tally.areas[
                        np.argsort(-tally.share, kind="stable")[: min(3, np.count_nonzero(tally.share))]
                    ]
                ]
                areas = self._listed(top.tolist())
                return str(
                    SAY["elsewhere"]["members" if group == taxon else "relatives"].format(
                        group=group.name, areas=areas
                    )
                )
        return ""

    def unassessed(self, claim: Claim) -> Assessment:
        """A claim that gets a question, a pointer or a refusal. Its taxon's page may still be of use."""
        sources = self._sources(claim.taxon, None) if claim.taxon and claim.kind is not Kind.CLARIFY else ()
        missing = (SAY["missing"]["sea"],) if claim.kind is Kind.OCCURRENCE else ()
        return Assessment(claim, sources=sources, missing=missing, notes=claim.notes)

    def _sources(self, taxon: Taxon, place: Place | None) -> tuple[Source, ...]:
        page = self.features.dossier(taxon).page
        sources = []
        for cited in dict.fromkeys(
            [page, *([] if self.mentions(page) or place is None else circles(taxon)[:1])]
        ):
            if cited.lead:
                best = [*self._touching(cited, place), *self.mentions(cited)] if place else []
                quote = best[0].sentence if best else ""
                quote = (
                    quote if len(quote) <= LONGEST_QUOTE else quote[:LONGEST_QUOTE].rpartition(" ")[0] + " …"
                )
                sources.append(Source("Wikipedia", cited.page_url, quote, cited.page))
        listed = next(group for group in taxon.ancestry() if group.id != UNLISTED)
        return (*sources, Source("NCBI Taxonomy", listed.ncbi_url, title=listed.name))

    def cited(self, assessment: Assessment, place: Place, evidence: Evidence, row: int) -> Assessment:
        """Add what every interface shows: sources, where else it lives, and what is missing."""
        claim = assessment.claim
        assert claim.taxon
        return replace(
            assessment,
            sources=self._sources(claim.taxon, place),
            elsewhere=self.elsewhere(claim.taxon),
            missing=tuple(self._missing(claim.taxon, place, evidence, row)),
            notes=claim.notes,
        )

    def objected(self, assessment: Assessment, objection: str) -> Assessment:
        return replace(assessment, reasons=(Reason(SAY["objections"][objection], False), *assessment.reasons))

    def too_small(self, assessment: Assessment, container: Place) -> Assessment:
        """Living in a county says nothing of a city in it."""
        claim = assessment.claim
        assert claim.taxon and claim.place
        missing = SAY["missing"]["locality"].format(
            place=place_called(claim.place), container=place_called(container)
        )
        instead = f"Does {claim.taxon.name} live in {self.library.places.unambiguous(container)}?"
        return replace(assessment, present=None, confidence=None, missing=(missing,), instead=(instead,))

    def _missing(self, taxon: Taxon, place: Place, evidence: Evidence, row: int) -> Iterator[str]:
        def value(name: str) -> float:
            return float(evidence.columns[name][row])

        dossier, say = self.features.dossier(taxon), SAY["missing"]
        if not dossier.page.lead:
            yield say["page"].format(taxon=taxon.name)
        elif not self.mentions(dossier.page):
            yield say["range"]
        elif value("doubtful.inside") > INSIDE or "extinct" in dossier.traits:
            yield say["doubtful"]
        elif not max(value("named.inside"), 0) > INSIDE:
            yield say["unnamed"].format(place=place_called(place))
        if dossier.traits & {"spread", "cultivated"}:
            yield say["spread"]
        if np.isnan(value("named.inside")):
            kin, pages = circles(taxon)[0], int(value("kin.pages"))
            yield say["relatives" if pages else "no_relatives"].format(group=kin.name, pages=pages)
        if not evidence.specialist[row]:
            yield say["untested"]
        yield say["records"]

    def reasoned(
        self,
        assessment: Assessment,
        place: Place,
        evidence: Evidence,
        row: int,
        pushes: Mapping[str, float],
        reading: Reading | None,
    ) -> Assessment:
        """Add the topics that moved the confidence most, each worded by the facts behind it."""
        claim, sign = assessment.claim, 1 if assessment.present else -1
        assert claim.taxon and claim.place
        if evidence.from_country[row]:
            country = place.within(Level.COUNTRY) or place
            texts = [
                SAY["reasons"]["inherited"].format(
                    place=place_called(claim.place), container=place_called(country)
                )
            ]
            texts += filter(None, [self._page_reason(claim.taxon, place, evidence, row)])
            return replace(assessment, reasons=tuple(Reason(text, True) for text in texts))
        reasons = []
        if place != claim.place:
            reasons.append(
                Reason(
                    SAY["reasons"]["inherited"].format(
                        place=place_called(claim.place), container=place_called(place)
                    ),
                    True,
                )
            )
        # What its own page says comes first, as readers can check it.
        for topic in sorted(pushes, key=lambda topic: (topic != "page", -abs(pushes[topic]))):
            if abs(pushes[topic]) >= NOTICEABLE or topic == "page":
                text = self._reason(topic, pushes[topic] > 0, claim.taxon, place, evidence, row)
                reasons += [Reason(text, sign * pushes[topic] > 0)] if text else []
        reasons = reasons[:MOST_REASONS]
        if not evidence.specialist[row]:
            reasons.append(Reason(SAY["reasons"]["untested"], False))
        remark = ""
        if reading:
            moved = sum(push for topic, push in pushes.items() if topic in SAY["reasons"]["measures"])
            effect = "little" if abs(moved) < NOTICEABLE else "some"
            yes, asked = round(VOTES * sum(reading.yes)), VOTES * len(reading.yes)
            remark = SAY["reasons"][f"model_{effect}"].format(yes=yes, asked=asked)
        return replace(assessment, reasons=tuple(reasons), remark=remark)

    def _reason(
        self, topic: str, towards_present: bool, taxon: Taxon, place: Place, evidence: Evidence, row: int
    ) -> str:
        say, page = SAY["reasons"], self.features.dossier(taxon).page
        if topic == "page":
            return self._page_reason(taxon, place, evidence, row)
        if topic in ("introduced", "doubtful"):
            mentions = [m for m in self._touching(page, place) if m.role is Role[topic.upper()]]
            return str(say[topic].format(areas=self._area_names(mentions))) if mentions else ""
        kin, family, _ = circles(taxon)
        if topic == "kin":
            named, pages = (
                int(np.nan_to_num(evidence.columns[f"kin.{key}"][row]).round()) for key in ("named", "pages")
            )
            if not pages:
                return ""
            topic = "members" if taxon.is_group else "kin"
            if named and towards_present:
                return str(say[f"{topic}_named"].format(group=kin.name, place=place_called(place)))
        wording = say.get(topic) or say["measures"].get(topic)
        if wording is None:
            return ""
        group = family if topic == "wider kin" else kin
        return str(wording[not towards_present].format(group=group.name, place=place_called(place)))

    def _page_reason(self, taxon: Taxon, place: Place, evidence: Evidence, row: int) -> str:
        say, page = SAY["reasons"], self.features.dossier(taxon).page
        lived = [mention for mention in self._touching(page, place) if mention.role <= Role.SEASONAL]
        km = float(evidence.columns["distance.km"][row])
        if np.isnan(km):
            return str(say["no_range"])
        if not lived and km == 0:  # It was introduced there, which has its own reason, or only grazes it.
            return ""
        if not lived:
            return str(
                say["far" if km > 300 else "beside"].format(
                    place=place_called(place), km=f"{round(km, -2):,.0f}"
                )
            )
        named = evidence.columns["named.inside"][row] > INSIDE
        whole = evidence.columns["named.cover"][row] > INSIDE
        key = "named" if named else "covered" if whole else "overlapped"
        return str(say[key].format(area=self._area_names(lived[:1]), place=place_called(place)))
