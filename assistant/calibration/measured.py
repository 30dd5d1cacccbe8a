"""Labelled pairs with every measure taken, and the form in which a profile keeps them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from measures import profile_file
from measures.llm.reading import Reading
from measures.occurrence.evidence_model import Evidence, EvidenceModel
from measures.occurrence.features import Features
from measures.occurrence.record_features import NAMES
from measures.training.pairs import Pair
from retrieval.library import Library
from retrieval.resolution import Found


@dataclass(frozen=True)
class MeasuredPairs:
    pairs: list[Pair]
    evidence: Evidence
    readings: list[Reading]
    sources: list[str]
    """The keys of the sources that had evidence on any pair."""

    def as_arrays(self) -> profile_file.Arrays:
        """The parts that a later release could not work out again: labels, readings and record features."""
        rows = [
            [
                pair.taxon.name,
                pair.taxon.parent.name if pair.taxon.parent else "",
                pair.place.key,
                pair.present,
            ]
            for pair in self.pairs
        ]
        return {
            profile_file.ROWS: profile_file.pack_json(rows),
            "readings": profile_file.pack_json(list(map(asdict, self.readings))),
            **{f"columns/{name}": np.ascontiguousarray(self.evidence.columns[name]) for name in NAMES},
        }

    @classmethod
    def restored(
        cls, header: Mapping[str, Any], arrays: profile_file.Arrays, model: EvidenceModel, features: Features
    ) -> MeasuredPairs:
        """The pairs that a profile keeps, with their offline evidence worked out afresh by `model`."""
        kept = stored_pairs(arrays, features.library)
        pairs, readings = list(kept.values()), profile_file.unpack_json(arrays["readings"])
        evidence = model.predict([p.taxon for p in pairs], [p.place for p in pairs], features)
        stored, unknown = profile_file.under("columns", arrays), np.full(max(kept) + 1, np.nan)
        outside = {name: stored.get(name, unknown)[list(kept)] for name in NAMES}
        return cls(
            pairs,
            replace(evidence, columns=evidence.columns | outside),
            [Reading(**readings[row]) for row in kept if readings],
            header["scope"]["sources"],
        )


def stored_pairs(arrays: profile_file.Arrays, library: Library) -> dict[int, Pair]:
    """A profile's pairs by row number. Any that today's taxonomy or gazetteer lacks are left out."""
    return {
        number: Pair(taxon.value, library.gazetteer.by_key[key], present, "profile")
        for number, (name, group, key, present) in enumerate(
            profile_file.unpack_json(arrays[profile_file.ROWS])
        )
        if key in library.gazetteer.by_key and isinstance(taxon := library.taxa.known(name, (group,)), Found)
    }
