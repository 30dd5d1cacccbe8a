"""Fitting the weight of record counts and of checklists, on species that the evidence model has not seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from measures import calibration
from measures.arrays import Indices, Mask, Values
from measures.occurrence.evidence_model import EvidenceModel, domain
from measures.occurrence.features import Features
from measures.occurrence.range_text import Columns
from measures.occurrence.record_features import DIRECT
from measures.occurrence.records_model import ELSEWHERE_DISCOUNT, RecordsModel, count_terms, gap_terms
from measures.training.evidence import Examples
from measures.training.pairs import (
    CALIBRATION_FOLD,
    Checklist,
    Pair,
    fold_of,
    labels,
    read_table,
    species_folds,
    taxa_and_places,
)
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

COUNTS = {"bees": "bee-country-counts", "birds": "bird-state-counts"}
"""The table of counts that goes with each checklist."""
TOTALS = "gbif-species-totals"
COMPLETE = "bees"
"""The source in whose table a missing row is a zero."""
SECOND_OPINION = "iucn-countries"
RAISING, LOWERING, FREE = (0, None), (None, 0), (None, None)
"""Bounds on a term's weight."""


def fit_records(
    data: Path, examples: Examples, model: EvidenceModel, features: Features
) -> tuple[RecordsModel, list[Pair]]:
    """The model, and the pairs whose counts it was fitted on."""
    pairs, columns = counted_pairs(data, examples.checklists, features.library)
    terms = count_terms(model.predict(*taxa_and_places(pairs), features).log_odds, columns)
    recorded = columns["records.here"] > 0
    weights, curves = fit_counts([pairs[row] for row in np.flatnonzero(recorded)], terms[recorded])

    complete = np.array([pair.source == COMPLETE for pair in pairs])
    lived = complete & labels(pairs) & (columns["records.effort"] > 0)
    gaps = calibration.fit_logistic(gap_terms(columns)[lived], ~recorded[lived], [LOWERING, FREE])
    gap_domains = [domain(pair.taxon, pair.place) for pair in pairs if pair.source == COMPLETE][:1]
    listings = fit_listings(examples, model, features)
    return RecordsModel(weights.tolist(), curves, gaps.tolist(), gap_domains, *listings), pairs


def _rows(data: Path, name: str, library: Library) -> Iterator[tuple[Taxon | None, Place | None, int]]:
    for row in read_table(data / "records" / f"{name}.csv.gz"):
        taxon = library.taxa.known(row["species"])
        country = library.gazetteer.by_code.get(row.get("place_code", "")[:2])
        yield taxon.value if isinstance(taxon, Found) else None, country, int(row["records"])


def counted_pairs(
    data: Path, checklists: Sequence[Checklist], library: Library
) -> tuple[list[Pair], Columns]:
    """Each country where a calibration species has records, or lives without any, with the counts."""
    pairs, values = [], []
    world = {taxon: records for taxon, _, records in _rows(data, TOTALS, library)}
    for source, name in COUNTS.items():
        counts: dict[Taxon | None, Counter[Place]] = defaultdict(Counter)
        effort: Counter[Place] = Counter()
        for taxon, country, records in _rows(data, name, library):
            if country:
                counts[taxon][country] += records
                effort[country] += records
        for c in checklists:
            if c.source == source and fold_of(c.taxon) == CALIBRATION_FOLD and (own := counts.get(c.taxon)):
                total = max(own.total(), world.get(c.taxon, 0))
                places = {*own, *(c.present if source == COMPLETE else ())} - c.uncertain
                for place in sorted(places, key=lambda place: place.index):
                    pairs.append(Pair(c.taxon, place, place in c.present, source))
                    values.append((own[place], total, effort[place], effort.total()))
    return pairs, {
        f"records.{n}": column for n, column in zip(DIRECT, np.array(values, float).T, strict=True)
    }


def fit_counts(pairs: Sequence[Pair], terms: Values) -> tuple[Values, dict[str, calibration.Curve]]:
    """The weights of `count_terms`, in which each source counts the same, and their calibration by domain."""
    present, source = labels(pairs), np.array([pair.source for pair in pairs])
    _, position, sizes = np.unique(source, return_inverse=True, return_counts=True)
    row_weights, bounds = len(pairs) / sizes[position], [*[RAISING] * (terms.shape[1] - 1), FREE]

    def fit(rows: Mask | Indices | slice) -> Values:
        return calibration.fit_logistic(terms[rows], present[rows], bounds, row_weights[rows])

    margins = np.empty(len(pairs))
    for fitting, held in species_folds(pairs):
        margins[held] = terms[held] @ fit(fitting)
    curves, transfer = {}, []
    for name in COUNTS:
        own = source == name
        first = pairs[int(own.argmax())]
        curves[domain(first.taxon, first.place)] = curve = calibration.fit_capped(margins[own], present[own])
        transfer += [curve, calibration.fit_capped(terms[own] @ fit(~own), present[own])]
    lowest = np.min(transfer, axis=0)
    curves[""] = np.where(lowest > 0, lowest * ELSEWHERE_DISCOUNT, np.max(transfer, axis=0).clip(max=0))
    return fit(slice(None)), curves


def fit_listings(
    examples: Examples, model: EvidenceModel, features: Features
) -> tuple[calibration.Curve, list[str]]:
    """How often a second authority agrees with a checklist's entry, and the domains where that was seen."""
    listed = {(c.taxon, p) for c in examples.checklists for p in c.present if p.level is Level.COUNTRY}
    pairs = [p for p in examples.pairs if p.source == SECOND_OPINION and (p.taxon, p.place) in listed]
    pairs = [pair for pair in pairs if fold_of(pair.taxon) == CALIBRATION_FOLD]
    before, present = model.predict(*taxa_and_places(pairs), features).log_odds, labels(pairs)
    slope, intercept = calibration.fit_logistic(np.c_[before, np.ones(len(pairs))], present, [RAISING, FREE])
    curve = np.minimum(slope * calibration.KNOTS + intercept, calibration.ceiling(before, present))
    return curve, sorted({domain(pair.taxon, pair.place) for pair in pairs})
