"""The case for one prediction: what moved its confidence, and what is missing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from assistant.assessment import EvidenceDetail, Reason
from assistant.pipelines.occurrence.pages import Pages
from assistant.wording import SAY, place_called
from measures.llm.reading import PROMPTS, VOTES, Reading
from measures.measure import Needs
from measures.occurrence.evidence_model import Evidence
from measures.occurrence.objections import is_extinct
from measures.occurrence.range_text import INSIDE
from measures.occurrence.record_features import PairEvidence
from measures.occurrence.relatives import circles
from measures.occurrence.uncertainty import MEASURES
from measures.open_qa.sentences import capitalised
from retrieval.places.gazetteer import Level, Place
from retrieval.ranges.grounding import Role
from retrieval.taxa.taxonomy import Taxon

NOTICEABLE = 0.15
"""The smallest change of log-odds that is worth a reason."""
MOST_REASONS, CLOSE_KM = 5, 300
REASONS = SAY["reasons"]
MODEL_FAMILIES = {measure.family for measure in MEASURES if measure.needs is Needs.LANGUAGE_MODEL}


@dataclass(frozen=True)
class Case:
    """One row of a batch of evidence."""

    taxon: Taxon
    place: Place
    evidence: Evidence
    row: int
    pages: Pages
    pair_evidence: PairEvidence

    def _value(self, column: str) -> float:
        return float(self.evidence.columns[column][self.row])

    def _say(self, template: str, **facts: object) -> str:
        return capitalised(
            template.format(place=place_called(self.place), page=self.pages.called(self.taxon), **facts)
        )

    def missing(self) -> Iterator[str]:
        """These are shown with a withheld answer, so none depends on what is known of this very place."""
        summary, say = self.pages.summary(self.taxon), SAY["missing"]
        if not (summary.page.lead or self.pages.mentions(summary.page)):
            yield self._say(say["page"], taxon=self.taxon.name)
        elif not self.pages.mentions(summary.page):
            yield say["range"]
        else:
            yield self._say(say["unsettled"])
        if summary.traits & {"spread", "cultivated"}:
            yield say["spread"]
        if np.isnan(self._value("named.inside")):
            pages = int(self._value("kin.pages"))
            yield self._say(
                say["relatives" if pages else "no_relatives"], group=circles(self.taxon)[0].name, pages=pages
            )
        if not self.evidence.specialist[self.row]:
            yield REASONS["untested"]
        if not self.pair_evidence.counts:
            yield say["records"]

    def reasons(
        self, asked: Place, present: bool, shap_values: Mapping[str, float], objection: str
    ) -> Iterator[Reason]:
        """`shap_values` says how far each topic moved the log-odds towards "present"."""
        if not present and is_extinct(self.evidence.columns)[self.row]:
            yield Reason(SAY["objections"]["extinct"], True)
            return
        if objection:
            yield Reason(SAY["objections"][objection], False)
        from_country = self.evidence.from_country[self.row]
        container = self.place.within(Level.COUNTRY) if from_country else self.place
        if container and container != asked:
            yield Reason(
                REASONS["inherited"].format(place=place_called(asked), container=place_called(container)),
                True,
            )
        # What its own page says comes first, as readers can check it.
        if np.isnan(self._value("distance.km")):
            yield Reason(REASONS["no_range"], False)
        elif text := self._from_page(shap_values["page"] > 0):
            yield Reason(text, (shap_values["page"] > 0) == present)
        if from_country:  # The other pushes are those of a weaker judgement, which was set aside.
            return
        strong = sorted(
            (t for t in shap_values if abs(shap_values[t]) >= NOTICEABLE), key=lambda t: -abs(shap_values[t])
        )
        worded = [
            Reason(self._about(topic, shap_values[topic] > 0), (shap_values[topic] > 0) == present)
            for topic in strong
        ]
        yield from [reason for reason in worded if reason.text][: MOST_REASONS - 1]
        if not self.evidence.specialist[self.row]:
            yield Reason(REASONS["untested"], False)

    def detail(self, reading: Reading | None) -> EvidenceDetail:
        passages = self.pages.passages(self.taxon)
        if reading is None:
            return EvidenceDetail(passages=passages)
        asked = [
            text.format(species=self.taxon.name, place=self.place.label) for text in PROMPTS["phrasings"]
        ]
        votes = tuple(zip(asked, reading.yes, reading.no, strict=True))
        return EvidenceDetail(votes, tuple(expit(reading.dropout_log_odds).tolist()), passages=passages)

    def _from_page(self, towards_present: bool) -> str:
        km, page = self._value("distance.km"), self.pages.summary(self.taxon).page
        if km > 0:
            return self._say(REASONS["far" if km > CLOSE_KM else "beside"], km=f"{round(km, -2):,.0f}")
        touching = self.pages.touching(page, self.place)
        lived = [mention.area for mention in touching if mention.role <= Role.SEASONAL]
        if not lived:
            introduced = self._value("introduced.inside") > INSIDE
            return self._about("introduced", towards_present) if introduced else self._say(REASONS["grazed"])
        if self._value("named.inside") > INSIDE:
            key = "named"
        elif not towards_present:
            key = "vague"
        else:
            key = "covered" if self._value("named.cover") > INSIDE else "overlapped"
        return self._say(REASONS[key], area=self.pages.listed(lived[:1]))

    def _about(self, topic: str, towards_present: bool) -> str:
        """A sentence for the topic, or none if there is no fact to point to."""
        if topic in ("introduced", "doubtful"):
            touching = self.pages.touching(self.pages.summary(self.taxon).page, self.place)
            areas = self.pages.listed(m.area for m in touching if m.role is Role[topic.upper()])
            return self._say(REASONS[topic], areas=areas) if areas else ""
        kin, family = circles(self.taxon)
        if topic == "kin":
            if not self._value("kin.pages"):
                return ""
            topic = "members" if self.taxon.is_group else "kin"
            if towards_present and self._value("kin.named") > 0:
                return self._say(REASONS[f"{topic}_named"], group=kin.name)
        wordings = REASONS.get(topic) or REASONS["measures"].get(topic)
        group = family if topic == "wider kin" else kin
        return self._say(wordings[not towards_present], group=group.name) if wordings else ""


def remark(reading: Reading, shap_values: Mapping[str, float]) -> str:
    """What the language model said, and how much that counted."""
    moved = sum(push for topic, push in shap_values.items() if topic in MODEL_FAMILIES)
    template = REASONS["model_little" if abs(moved) < NOTICEABLE else "model_some"]
    return str(template.format(yes=round(VOTES * sum(reading.yes)), asked=VOTES * len(reading.yes)))
