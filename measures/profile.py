"""The profiles for occurrence: each a fitted model and what it is valid for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from measures import profile_file as file
from measures.confidence import ConfidenceModel, Prediction
from measures.evidence.grid import GridModel
from measures.evidence.model import EvidenceModel
from measures.evidence.range_model import RangeModel
from measures.history import History
from measures.language.reading import PROCEDURE
from measures.uncertainty import Vote
from retrieval.library import edition

EVIDENCE_FILE, GRIDS_FILE = "evidence.safetensors", "grids.safetensors"


def confidence_file(language_model: str) -> str:
    return f"{file.stem_for(language_model)}.safetensors"


def save_evidence(model: EvidenceModel, path: Path, about: Mapping[str, Any]) -> None:
    ranges = model.ranges
    header = {"index": edition(), "about": about, "places": ranges.places, "universes": ranges.universes}
    arrays: file.Arrays = {
        f"ranges/{name}": values.astype(np.float16) for name, values in ranges.weights.items()
    }
    arrays |= {f"curves/{key}": curve for key, curve in model.curves.items()}
    arrays |= {f"transfer/{key}": curve for key, curve in model.transfer_curves.items()}
    arrays |= {
        "specialist": file.pack(model.specialist.save_raw()),
        "generalist": file.pack(model.generalist.save_raw()),
    }
    file.save(path, header, arrays | {"vocabulary": file.pack("\n".join(ranges.vocabulary).encode())})


def load_evidence(path: Path) -> EvidenceModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> EvidenceModel:
        if header["index"] != edition():
            raise ValueError("it was fitted on another edition of the place and range indexes")
        tokens = file.unpack(arrays["vocabulary"]).decode().split("\n")
        weights = {name: values.astype(np.float32) for name, values in file.under("ranges", arrays).items()}
        ranges = RangeModel(
            {token: row for row, token in enumerate(tokens)}, header["places"], header["universes"], weights
        )
        trees = (file.trees(arrays["specialist"]), file.trees(arrays["generalist"]))
        return EvidenceModel(ranges, *trees, file.under("curves", arrays), file.under("transfer", arrays))

    return file.load(path, build)


def save_confidence(model: ConfidenceModel, path: Path, evidence: Path, about: Mapping[str, Any]) -> None:
    header = {
        "language_model": model.language_model,
        "procedure": PROCEDURE,
        "evidence": file.read_header(evidence)["checksum"],
        "about": about,
        "prediction": asdict(model.prediction),
        "history": model.history.rates,
    }
    trees = {f"trees/{side}": file.pack(trees.save_raw()) for side, trees in model.trees.items()}
    file.save(path, header, trees | {"curve": model.curve})


def load_confidence(path: Path, evidence: Path) -> ConfidenceModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> ConfidenceModel:
        if header["procedure"] != PROCEDURE:
            raise ValueError("it was fitted with other prompts or sampling settings")
        _check_beneath(header, evidence)
        prediction = Prediction(Vote(**header["prediction"]["vote"]), header["prediction"]["vote_weight"])
        trees = {side: file.trees(packed) for side, packed in file.under("trees", arrays).items()}
        return ConfidenceModel(
            header["language_model"], prediction, History(header["history"]), trees, arrays["curve"]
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


def _check_beneath(header: dict[str, Any], evidence: Path) -> None:
    if header["evidence"] != file.read_header(evidence)["checksum"]:
        raise ValueError(f"it was fitted on top of another evidence profile than {evidence}")
