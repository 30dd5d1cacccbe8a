"""Fitting the weight of record counts and of checklists, on species that the evidence model has not seen."""

from __future__ import annotations

import csv
import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from measures import calibration
from measures.occurrence.evidence_model import EvidenceModel, domain
from measures.occurrence.features import Features
from measures.occurrence.range_text import Columns
from measures.occurrence.records_model import ELSEWHERE_DISCOUNT, RecordsModel, count_terms, gap_terms
from measures.training.grids import part_of
from measures.training.pairs import CALIBRATION_FOLD, Checklist, Pair, fold_of
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

COUNTS = {"bees": "bee-country-counts", "birds": "bird-state-counts"}
"""The table of counts that goes with each checklist."""
TOTALS = "gbif-species-totals"
COMPLETE = "bees"
"""The one in which a missing row is a zero."""
SECOND_OPINION = "iucn-countries"


@dataclass(frozen=True)
class Counted:
    """Every country of some species that has records, or where they live without any."""

    pairs: list[Pair]
    columns: Columns
    log_odds: NDArray[np.floating]

    @property
    def present(self) -> NDArray[np.bool_]:
        return np.array([pair.present for pair in self.pairs])


def _rows(data: Path, name: str, library: Library) -> Iterator[tuple[Taxon | None, Place | None, int]]:
    with gzip.open(data / "records" / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            taxon, place = library.taxa.known(row["species"]), row.get("place_code", "")[:2]
            found = taxon.value if isinstance(taxon, Found) else None
            yield found, library.gazetteer.by_code.get(place), int(row["records"])


def counted(data: Path, checklists: Sequence[Checklist], model: EvidenceModel, features: Features) -> Counted:
    pairs, values = [], []
    world = {taxon: records for taxon, _, records in _rows(data, TOTALS, features.library)}
    for source, name in COUNTS.items():
        counts: dict[Taxon | None, Counter[Place]] = defaultdict(Counter)
        effort: Counter[Place] = Counter()
        for taxon, country, records in _rows(data, name, features.library):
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
    names = ("records.here", "records.total", "records.effort", "records.effort_total")
    log_odds = model.predict(
        [pair.taxon for pair in pairs], [pair.place for pair in pairs], features
    ).log_odds
    return Counted(pairs, dict(zip(names, np.array(values, dtype=float).T, strict=True)), log_odds)


def _logistic(
    terms: NDArray[np.floating], outcome: NDArray[np.bool_], weight: NDArray[np.floating], sign: int
) -> NDArray[np.floating]:
    """Every term but the last, the intercept, can push only one way."""

    def loss(weights: NDArray[np.floating]) -> tuple[float, NDArray[np.floating]]:
        log_odds = terms @ weights
        errors = weight * (expit(log_odds) - outcome)
        return float(weight @ (np.logaddexp(0, log_odds) - outcome * log_odds)), terms.T @ errors

    bounds = [(0, None) if sign > 0 else (None, 0)] * (terms.shape[1] - 1) + [(None, None)]
    return minimize(loss, np.zeros(terms.shape[1]), jac=True, bounds=bounds).x


def fit_records(
    rows: Counted,
    checklists: Sequence[Checklist],
    pairs: Sequence[Pair],
    model: EvidenceModel,
    features: Features,
) -> RecordsModel:
    present, recorded = rows.present, rows.columns["records.here"] > 0
    source, part = np.array([p.source for p in rows.pairs]), np.array([part_of(p.taxon) for p in rows.pairs])
    terms = count_terms(rows.log_odds, rows.columns)
    weight = np.array([1 / np.sum(recorded & (source == name)) for name in source]) * recorded.sum()

    def fit(some: NDArray[np.bool_]) -> NDArray[np.floating]:
        return _logistic(terms[recorded & some], present[recorded & some], weight[recorded & some], 1)

    def curve(margins: NDArray[np.floating], some: NDArray[np.bool_]) -> calibration.Curve:
        margins, labels = margins[recorded & some], present[recorded & some]
        return calibration.capped(calibration.fit(margins, labels), margins, labels)

    margins = np.zeros(len(source))
    for held in np.unique(part):  # Each species calibrates weights that were fitted without it.
        margins[recorded & (part == held)] = terms[recorded & (part == held)] @ fit(part != held)
    curves, transfer = {}, []
    for name in COUNTS:
        own, first = source == name, rows.pairs[int(np.argmax(source == name))]
        curves[domain(first.taxon, first.place)] = curve(margins, own)
        transfer += [curve(margins, own), curve(np.nan_to_num(terms, neginf=0) @ fit(~own), own)]
    lowest = np.min(transfer, axis=0)
    curves[""] = np.where(lowest > 0, lowest * ELSEWHERE_DISCOUNT, np.max(transfer, axis=0).clip(max=0))

    lived = present & (source == COMPLETE) & (rows.columns["records.effort"] > 0)
    gap_domains = [domain(pair.taxon, pair.place) for pair in rows.pairs if pair.source == COMPLETE][:1]
    gaps = _logistic(gap_terms(rows.columns)[lived], ~recorded[lived], np.ones(lived.sum()), -1)
    everyone = np.ones(len(source), dtype=bool)
    return RecordsModel(
        fit(everyone).tolist(),
        curves,
        gaps.tolist(),
        gap_domains,
        *_listings(checklists, pairs, model, features),
    )


def _listings(
    checklists: Sequence[Checklist], pairs: Sequence[Pair], model: EvidenceModel, features: Features
) -> tuple[calibration.Curve, list[str]]:
    """How often another authority agrees with what one checklist has."""
    listed = {(c.taxon, place) for c in checklists for place in c.present if place.level is Level.COUNTRY}
    pairs = [
        pair
        for pair in pairs
        if pair.source == SECOND_OPINION and fold_of(pair.taxon) == CALIBRATION_FOLD
        if (pair.taxon, pair.place) in listed
    ]
    before = model.predict([pair.taxon for pair in pairs], [pair.place for pair in pairs], features).log_odds
    present = np.array([pair.present for pair in pairs])
    slope, level = _logistic(np.column_stack([before, np.ones(len(pairs))]), present, np.ones(len(pairs)), 1)
    curve = np.minimum(slope * calibration.KNOTS + level, calibration.ceiling(before, present))
    return curve, sorted({domain(pair.taxon, pair.place) for pair in pairs})
