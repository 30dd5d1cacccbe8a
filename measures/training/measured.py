"""Labelled pairs with every measure taken, and the form in which a profile keeps them."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from measures import profile_file
from measures.arrays import Indices
from measures.llm.reading import Reading
from measures.measure import MeasureInput
from measures.occurrence.evidence_model import Evidence, EvidenceModel
from measures.occurrence.features import Features
from measures.occurrence.record_features import NAMES
from measures.occurrence.uncertainty import MEASURES, OWN_RECORDS
from measures.profile_file import Arrays, Header
from measures.training.pairs import Pair, taxa_and_places
from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.sources.registry import Sources


@dataclass(frozen=True)
class MeasuredPairs:
    pairs: list[Pair]
    evidence: Evidence
    readings: list[Reading]
    sources: list[str]
    """The keys of the sources that had evidence on any pair."""

    def subset(self, rows: Indices) -> MeasuredPairs:
        pairs, readings = [self.pairs[n] for n in rows], [self.readings[n] for n in rows if self.readings]
        return MeasuredPairs(pairs, self.evidence.subset(rows), readings, self.sources)

    def from_pages(self, model: EvidenceModel, features: Features) -> MeasuredPairs:
        """These pairs, judged without what the sources say of them, for labels that were made from that."""
        evidence = model.predict(*taxa_and_places(self.pairs), features)
        evidence.columns.update({name: self.evidence.columns[name] for name in NAMES})
        return replace(self, evidence=evidence)

    def usable_measures(self, own_records: bool) -> list[str]:
        """The measures to fit on. A pair's own records are left out if its label was made from them."""
        return [
            measure.name
            for measure in MEASURES
            if (own_records or measure.family != OWN_RECORDS)
            and (self.sources or measure.needs is not MeasureInput.RECORDS)
            and (self.readings or measure.needs is not MeasureInput.LANGUAGE_MODEL)
        ]

    def as_arrays(self) -> Arrays:
        """The parts that a later release could not work out again: labels, readings and record features."""
        rows = [
            [p.taxon.name, p.taxon.parent.name if p.taxon.parent else "", p.place.key, p.present]
            for p in self.pairs
        ]
        return {
            profile_file.ROWS: profile_file.pack_json(rows),
            "readings": profile_file.pack_json(list(map(asdict, self.readings))),
            **{f"columns/{name}": np.ascontiguousarray(self.evidence.columns[name]) for name in NAMES},
        }

    @classmethod
    def restored(
        cls,
        header: Header,
        arrays: Arrays,
        model: EvidenceModel,
        features: Features,
        sources: Sources,
    ) -> MeasuredPairs:
        """The pairs that a profile keeps, judged afresh by `model` from `sources` and the kept counts."""
        kept = stored_pairs(arrays, features.library)
        pairs, readings = list(kept.values()), profile_file.unpack_json(arrays["readings"])
        stored, unknown = profile_file.under("columns", arrays), np.full(max(kept) + 1, np.nan)
        outside = {name: stored.get(name, unknown)[list(kept)] for name in NAMES}
        taxa, places = taxa_and_places(pairs)
        if header["about"]["own_records"]:
            results = sources.about_pairs(taxa, places, many=False, wide=False)
            evidence = model.predict(taxa, places, features, results, outside)
        else:
            evidence = model.predict(taxa, places, features)
        evidence.columns.update(outside)
        readings = [Reading(**readings[row]) for row in kept if readings]
        return cls(pairs, evidence, readings, header["scope"]["sources"])


def stored_pairs(arrays: Arrays, library: Library) -> dict[int, Pair]:
    """A profile's pairs by row number. Any that today's taxonomy or gazetteer lacks are left out."""
    return {
        number: Pair(taxon.value, library.gazetteer.by_key[key], present, "profile")
        for number, (name, group, key, present) in enumerate(
            profile_file.unpack_json(arrays[profile_file.ROWS])
        )
        if key in library.gazetteer.by_key and isinstance(taxon := library.taxa.known(name, (group,)), Found)
    }
