"""Explaining one pair's prediction from the record of its scoring, and saying what evidence is missing."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit

from assistant.assessment import Explanation, Reason
from assistant.pipelines.occurrence.evidence import Chances
from assistant.pipelines.occurrence.scoring import Scoring
from assistant.pipelines.occurrence.witnesses import Witnesses
from assistant.pipelines.pipeline import MOST_REASONS, NOTICEABLE, strongest
from assistant.settings import EVEN
from measures.llm.reading import PROMPTS, VOTES
from measures.measure import MeasureInput
from measures.occurrence.evidence_model import EvidenceModel
from measures.occurrence.range_text import COVERED
from measures.occurrence.relatives import kin_and_family
from measures.occurrence.strata import ON_CHECKLIST, Stratum
from measures.occurrence.uncertainty import MEASURES
from retrieval.evidence import PRESENCES
from retrieval.mention import Role
from retrieval.places.gazetteer import Level
from retrieval.ranges.shapes import INSIDE
from retrieval.text import Text

CLOSE_KM = 300
MODEL_FAMILIES = {measure.family for measure in MEASURES if measure.needs is MeasureInput.LANGUAGE_MODEL}
TWO_SIDED = {
    *("kin", "members", "wider kin", "similar species", "breadth", "place"),
    *("context", "kin records", "track record", *MODEL_FAMILIES),
}
"""The topics that have a sentence both for pointing to presence and for pointing to absence."""


class Explainer:
    """Gives the reasons for one row of a batch."""

    def __init__(self, witnesses: Witnesses) -> None:
        self.witnesses, self.batch, self.row = witnesses, witnesses.batch, witnesses.row
        self.taxon, self.place, self.pages = witnesses.taxon, witnesses.place, witnesses.pages

    def _feature(self, column: str) -> float:
        return float(self.batch.evidence.columns[column][self.row])

    def _is_known_to_spread(self) -> bool:
        return self._feature("introductions.count") > 0 or self._feature("taxon.spread") > 0

    def _text(self, key: str, **facts: object) -> Text:
        return Text(f"occurrence.{key}", place=self.place, page=self.pages.called(self.taxon), **facts)

    def missing(self) -> Iterator[Text]:
        """These are shown with a withheld answer, so none depends on what is known of this very place."""
        summary = self.pages.summary(self.taxon)
        is_listed = bool(self.witnesses.whole_ranges) or self.taxon in self.batch.results.descriptions
        if is_listed or self.pages.mentions(summary.page):
            yield Text("occurrence.missing.unsettled", place=self.place)
        elif summary.page.lead:
            yield Text("occurrence.missing.range")
        else:
            yield Text("occurrence.missing.page", taxon=self.taxon)
        if summary.traits & {"spread", "cultivated"}:
            yield Text("occurrence.missing.spread")
        if np.isnan(self._feature("named.inside")) and not is_listed:
            pages, genus = int(self._feature("kin.pages")), kin_and_family(self.taxon)[0]
            key = "occurrence.missing.relatives" if pages else "occurrence.missing.no_relatives"
            yield Text(key, group=genus, count=pages)
        if not is_listed:
            yield Text("occurrence.missing.checklist")
        if not self.witnesses.found.counts:
            yield Text("occurrence.missing.records")

    def explanation(self, scoring: Scoring, model: EvidenceModel, chances: Chances) -> Explanation:
        """The reasons come from influences: how far each topic moved the log-odds towards "present"."""
        row, claim = self.row, self.batch.claims[self.row]
        influences = model.influences(self.batch.evidence, row)
        for name, values in scoring.influences.items():
            influences[name] = influences.get(name, 0) + float(values[row])
        is_there, chance = chances.present > EVEN, chances.asked_by(claim)
        reasons = list(self._reasons(is_there, influences, str(scoring.objection[row])))
        if claim.native_only or claim.introduced_only:
            if is_there and chance <= EVEN:  # The answer is about its origin, and not its presence.
                reasons = []
            if is_there:
                reasons.insert(0, self._origin(chances.native > chances.introduced, chance))
        explanation = Explanation(
            tuple(dict.fromkeys(reasons)),
            passages=self.pages.passages(self.taxon),
            steps=tuple((step.value, float(values[row])) for step, values in scoring.after.items()),
        )
        return self._with_reading(explanation, influences) if self.batch.readings else explanation

    def _with_reading(self, explanation: Explanation, influences: Mapping[str, float]) -> Explanation:
        """Add what the language model said, and how much that counted."""
        reading = self.batch.readings[self.row]
        moved = sum(influence for topic, influence in influences.items() if topic in MODEL_FAMILIES)
        key = "occurrence.model.little" if abs(moved) < NOTICEABLE else "occurrence.model.some"
        prompts = [
            text.format(species=self.taxon.name, place=self.place.label) for text in PROMPTS["phrasings"]
        ]
        return replace(
            explanation,
            remark=Text(key, yes=round(VOTES * sum(reading.yes)), asked=VOTES * len(reading.yes)),
            votes=tuple(zip(prompts, reading.yes, reading.no, strict=True)),
            dropout=tuple(expit(reading.dropout_log_odds).tolist()),
        )

    def _reasons(self, present: bool, influences: Mapping[str, float], objection: str) -> Iterator[Reason]:
        evidence, asked = self.batch.evidence, self.batch.claims[self.row].place
        if self.witnesses.stratum == Stratum.EXTINCT:
            yield Reason(Text("occurrence.objections.extinct"), True)
            return
        if objection:
            yield Reason(Text(f"occurrence.objections.{objection}"), False)
        from_country = evidence.from_country[self.row]
        container = self.place.within(Level.COUNTRY) if from_country else self.place
        if container and container != asked:
            yield Reason(Text("occurrence.reasons.inherited", place=asked, container=container), True)
        # What the sources and the taxon's own page say comes first, as readers can check it.
        stated = [Reason(text, for_presence == present) for text, for_presence in self._stated(influences)]
        yield from stated
        if self.witnesses.stratum in ON_CHECKLIST:
            if self._feature("named.inside") > INSIDE and (text := self._from_page(True)):
                yield Reason(text, present)
            return
        if np.isnan(self._feature("distance.km")):
            if not stated:
                yield Reason(Text("occurrence.reasons.no_range"), False)
        elif text := self._from_page(influences["page"] > 0):
            yield Reason(text, (influences["page"] > 0) == present)
        if from_country:  # The other influences are those of a weaker judgement, which was set aside.
            return
        yield from [
            Reason(text, (influences[topic] > 0) == present)
            for topic in strongest(influences)
            if (text := self._about(topic, influences[topic] > 0))
        ][: MOST_REASONS - 1]
        if not evidence.specialist[self.row]:
            yield Reason(Text("occurrence.reasons.generalist"), False)

    def _stated(self, influences: Mapping[str, float]) -> Iterator[tuple[Text, bool]]:
        """What each source says of this very pair, and whether that points to presence."""
        found, stratum = self.witnesses.found, self.witnesses.stratum
        for word in self.witnesses.words():
            if word.place and (word.status in PRESENCES or stratum != Stratum.LISTED):
                status = Text(f"records.status.{word.status}", place=Text("records.place", place=word.place))
                yield (
                    Text("records.reasons.listed", source=word.cited.name, status=status),
                    word.status in PRESENCES,
                )
        if self._feature("listed.silence") > 0:
            for entries in self.witnesses.whole_ranges.values():
                yield (
                    Text("records.reasons.unlisted", source=entries[0].origin.source, place=self.place),
                    False,
                )
            if self._is_known_to_spread():
                yield Text("records.reasons.misses_introductions"), True
        if description := self.batch.results.descriptions.get(self.taxon):
            towards = influences["description"] > 0
            key = (
                "names"
                if self._feature("described.named.inside") > INSIDE
                else "reaches"
                if towards
                else "misses"
            )
            text = Text(f"records.reasons.range_{key}", source=description.origin.source, place=self.place)
            yield text, key != "misses"
        if most := max((here.records for here, _ in found.counts.values()), default=0):
            towards = influences["own records"] > 0
            yield (
                Text(f"records.reasons.{'records' if towards else 'strays'}", count=most, place=self.place),
                towards,
            )
        elif self._feature("counted.gap") > 0 and influences["own records"] <= -NOTICEABLE:
            yield Text("records.reasons.gap", place=self.place), False
        if self._feature("article.named.inside") > INSIDE:
            yield Text("records.reasons.document", place=self.place), True

    def _origin(self, native: bool, chance: float) -> Reason:
        """What the judgement of native or introduced rests on."""
        side = "native" if native else "introduced"
        if self._feature(f"listed.{side}") > 0:
            key = "listed"
        elif self._feature("named.native" if native else "introduced.match") > COVERED:
            key = "page"
        else:
            key = "inferred"
        return Reason(self._text(f"origin.{side}.{key}"), not np.isclose(chance, EVEN, atol=0.01))

    def _from_page(self, towards_present: bool) -> Text | None:
        """How the range on the taxon's page lies to the place."""
        km, page = self._feature("distance.km"), self.pages.summary(self.taxon).page
        if km > 0:
            return self._text("reasons.far" if km > CLOSE_KM else "reasons.beside", km=round(km, -2))
        lived = [m.area for m in self.pages.touching(page, self.place) if m.role <= Role.SEASONAL]
        if not lived:
            introduced = self._feature("introduced.inside") > INSIDE
            return self._about("introduced", towards_present) if introduced else self._text("reasons.grazed")
        if self._feature("named.inside") > INSIDE:
            key = "reasons.named"
        elif not towards_present:
            key = "reasons.vague"
        else:
            key = "reasons.covered" if self._feature("named.cover") > INSIDE else "reasons.overlapped"
        return self._text(key, area=self.pages.areas(lived[:1]))

    def _about(self, topic: str, towards_present: bool) -> Text | None:
        """The sentence for a topic that moved the log-odds, or None if there is no fact to point to."""
        if topic in ("introduced", "doubtful"):
            touching = self.pages.touching(self.pages.summary(self.taxon).page, self.place)
            areas = self.pages.areas(m.area for m in touching if m.role is Role[topic.upper()])
            return self._text(f"reasons.{topic}", areas=areas) if areas else None
        genus, family = kin_and_family(self.taxon)
        if topic == "kin":
            if not self._feature("kin.pages"):
                return None
            topic = "members" if self.taxon.is_group else "kin"
            if towards_present and self._feature("kin.named") > 0:
                return self._text(f"reasons.{topic}_named", group=genus)
        is_spread = topic == "spread" and towards_present and self._is_known_to_spread()
        if topic not in TWO_SIDED and not is_spread:
            return None
        side = "towards_present" if towards_present else "towards_absent"
        return self._text(f"{side}.{topic}", group=family if topic == "wider kin" else genus)
