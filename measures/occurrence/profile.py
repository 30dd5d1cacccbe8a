"""The profiles for occurrence: each a fitted model and what it is valid for."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from measures import profile_file as file
from measures.history import History
from measures.llm.reading import PROCEDURE
from measures.occurrence.confidence import ConfidenceModel, Prediction
from measures.occurrence.evidence_model import EvidenceModel, Specialist
from measures.occurrence.grid import GridModel
from measures.occurrence.range_model import RangeModel
from measures.occurrence.records_model import RecordsModel
from measures.occurrence.uncertainty import Vote
from retrieval.library import edition
from retrieval.taxa.taxonomy import Taxon

EVIDENCE_FILE, GRIDS_FILE = "evidence.safetensors", "grids.safetensors"
RECORDS_FILE, CALIBRATED = "records.safetensors", "calibrated"
SPECIES_FILE = "species.safetensors"
RECORDS_FIELDS = ("counts", "gaps", "gap_domains", "listing_domains")


def confidence_file(language_model: str) -> str:
    return f"{file.stem_for(language_model)}.safetensors"


def calibrated_file(model: ConfidenceModel) -> str:
    """A new calibration replaces an earlier one only for the same model, sources and domains."""
    scope = hashlib.sha256(repr((sorted(model.sources), model.domains)).encode()).hexdigest()[:8]
    return f"{CALIBRATED}--{file.stem_for(model.language_model or 'quick')}--{scope}.safetensors"


def save_evidence(model: EvidenceModel, path: Path, about: Mapping[str, Any]) -> None:
    ranges = model.ranges
    header = {"index": edition(), "about": about, "places": ranges.places, "universes": ranges.universes}
    arrays: file.Arrays = {f"ranges/{name}": values for name, values in ranges.weights.items()}
    arrays |= {f"curves/{key}": curve for key, curve in model.curves.items()}
    arrays |= {f"transfer/{key}": curve for key, curve in model.transfer_curves.items()}
    arrays |= {
        "specialist": file.pack(model.specialist.trees.save_raw()),
        "counties": file.pack(model.specialist.county_trees.save_raw()),
        "generalist": file.pack(model.generalist.save_raw()),
    }
    file.save(path, header, arrays | {"vocabulary": file.pack("\n".join(ranges.vocabulary).encode())})


def load_evidence(path: Path) -> EvidenceModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> EvidenceModel:
        if header["index"] != edition():
            raise ValueError("it was fitted on another edition of the place and range indexes")
        tokens = file.unpack(arrays["vocabulary"]).decode().split("\n")
        weights = file.under("ranges", arrays)
        ranges = RangeModel(
            {token: row for row, token in enumerate(tokens)}, header["places"], header["universes"], weights
        )
        trees = (
            Specialist(file.trees(arrays["specialist"]), file.trees(arrays["counties"])),
            file.trees(arrays["generalist"]),
        )
        return EvidenceModel(ranges, *trees, file.under("curves", arrays), file.under("transfer", arrays))

    return file.load(path, build)


def save_confidence(
    model: ConfidenceModel,
    path: Path,
    evidence: Path,
    about: Mapping[str, Any],
    rows: file.Arrays | None = None,
) -> None:
    header = {
        "language_model": model.language_model,
        "procedure": PROCEDURE,
        "evidence": file.read_header(evidence)["checksum"],
        "about": about,
        "prediction": asdict(model.prediction),
        "history": model.history.rates,
        "scope": {name: getattr(model, name) for name in ("never_missing", "sampled", "sources", "domains")},
    }
    trees = {f"trees/{side}": file.pack(trees.save_raw()) for side, trees in model.trees.items()}
    file.save(path, header, trees | {"curve": model.curve} | (rows or {}))


def load_confidence(path: Path, evidence: Path) -> ConfidenceModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> ConfidenceModel:
        if header["procedure"] != PROCEDURE:
            raise ValueError("it was fitted with other prompts or sampling settings")
        _check_beneath(header, evidence)
        prediction = Prediction(**header["prediction"] | {"vote": Vote(**header["prediction"]["vote"])})
        trees = {side: file.trees(packed) for side, packed in file.under("trees", arrays).items()}
        return ConfidenceModel(
            header["language_model"],
            prediction,
            History(header["history"]),
            trees,
            arrays["curve"],
            **header["scope"],
            tested=header["format"] > 1 or header["scope"]["domains"] is None,
        )

    return file.load(path, build)


def save_grids(model: GridModel, path: Path, evidence: Path, about: Mapping[str, Any]) -> None:
    arrays: file.Arrays = {f"curves/{key}": curve for key, curve in model.curves.items()}
    arrays |= {f"transfer/{key}": curve for key, curve in model.transfer_curves.items()}
    header = {"evidence": file.read_header(evidence)["checksum"], "about": about}
    file.save(path, header, arrays | {"trees": file.pack(model.trees.save_raw())})


def load_grids(path: Path, evidence: Path) -> GridModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> GridModel:
        _check_beneath(header, evidence)
        return GridModel(
            file.trees(arrays["trees"]), file.under("curves", arrays), file.under("transfer", arrays)
        )

    return file.load(path, build)


def save_records(model: RecordsModel, path: Path, evidence: Path, about: Mapping[str, Any]) -> None:
    header = {"evidence": file.read_header(evidence)["checksum"], "about": about}
    header |= {name: getattr(model, name) for name in RECORDS_FIELDS}
    curves = {f"curves/{key}": curve for key, curve in model.count_curves.items()}
    file.save(path, header, curves | {"listings": model.listings})


def load_records(path: Path, evidence: Path) -> RecordsModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> RecordsModel:
        _check_beneath(header, evidence)
        curves = file.under("curves", arrays)
        fields = {name: header[name] for name in RECORDS_FIELDS}
        return RecordsModel(count_curves=curves, listings=arrays["listings"], **fields)

    return file.load(path, build)


def species_key(taxon: Taxon) -> int:
    return zlib.crc32((taxon.namesake or taxon.ranked.get("species", taxon)).name.encode())


def save_species(taxa: Iterable[Taxon], path: Path, evidence: Path) -> None:
    """The species that the evidence model learned from, as hashes."""
    keys = np.array(sorted(set(map(species_key, taxa))), dtype=np.uint32)
    file.save(path, {"evidence": file.read_header(evidence)["checksum"]}, {"keys": keys})


def load_species(path: Path, evidence: Path) -> frozenset[int]:
    def build(header: dict[str, Any], arrays: file.Arrays) -> frozenset[int]:
        _check_beneath(header, evidence)
        return frozenset(arrays["keys"].tolist())

    return file.load(path, build)


def _check_beneath(header: dict[str, Any], evidence: Path) -> None:
    if header["evidence"] != file.read_header(evidence)["checksum"]:
        raise ValueError(f"it was fitted on top of another evidence profile than {evidence}")
