"""Profiles: a fitted model and what it is valid for, in one safetensors file with a JSON header."""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from measures.confidence import ConfidenceModel, Prediction
from measures.evidence.model import EvidenceModel
from measures.evidence.range_model import RangeModel
from measures.history import History
from measures.language.reading import PROCEDURE
from measures.uncertainty import Vote
from retrieval.errors import UnusableInputError
from retrieval.library import edition
from retrieval.storage import replacing

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]
FORMAT = 1
SHIPPED = Path(__file__).with_name("profiles")
EVIDENCE_FILE = "evidence.safetensors"


def confidence_file(language_model: str) -> str:
    return re.sub(r"[^\w.-]+", "--", language_model) + ".safetensors"


def find(name: str, data_dir: Path) -> Path | None:
    """The user's own profile if there is one, or else the shipped one."""
    return next(
        (path for folder in (data_dir / "profiles", SHIPPED) if (path := folder / name).exists()), None
    )


def save_evidence(model: EvidenceModel, path: Path, about: Mapping[str, Any]) -> None:
    ranges = model.ranges
    header = {"index": edition(), "about": about, "places": ranges.places, "universes": ranges.universes}
    arrays: Arrays = {f"ranges/{name}": values.astype(np.float16) for name, values in ranges.weights.items()}
    arrays |= {f"curves/{key}": curve for key, curve in model.curves.items()}
    arrays |= {f"transfer/{key}": curve for key, curve in model.transfer_curves.items()}
    arrays |= {
        "specialist": _pack(model.specialist.save_raw()),
        "generalist": _pack(model.generalist.save_raw()),
    }
    _save(path, header, arrays | {"vocabulary": _pack("\n".join(ranges.vocabulary).encode())})


def load_evidence(path: Path) -> EvidenceModel:
    def build(header: dict[str, Any], arrays: Arrays) -> EvidenceModel:
        if header["index"] != edition():
            raise ValueError("it was fitted on another edition of the place and range indexes")
        tokens = _unpack(arrays["vocabulary"]).decode().split("\n")
        weights = {name: values.astype(np.float32) for name, values in _under("ranges", arrays).items()}
        ranges = RangeModel(
            {token: row for row, token in enumerate(tokens)}, header["places"], header["universes"], weights
        )
        trees = (_trees(arrays["specialist"]), _trees(arrays["generalist"]))
        return EvidenceModel(ranges, *trees, _under("curves", arrays), _under("transfer", arrays))

    return _load(path, build)


def save_confidence(model: ConfidenceModel, path: Path, evidence: Path, about: Mapping[str, Any]) -> None:
    header = {
        "language_model": model.language_model,
        "procedure": PROCEDURE,
        "evidence": read_header(evidence)["checksum"],
        "about": about,
        "prediction": asdict(model.prediction),
        "history": model.history.rates,
    }
    trees = {f"trees/{side}": _pack(trees.save_raw()) for side, trees in model.trees.items()}
    _save(path, header, trees | {"curve": model.curve})


def load_confidence(path: Path, evidence: Path) -> ConfidenceModel:
    def build(header: dict[str, Any], arrays: Arrays) -> ConfidenceModel:
        if header["procedure"] != PROCEDURE:
            raise ValueError("it was fitted with other prompts or sampling settings")
        if header["evidence"] != read_header(evidence)["checksum"]:
            raise ValueError(f"it was fitted on top of another evidence profile than {evidence}")
        prediction = Prediction(Vote(**header["prediction"]["vote"]), header["prediction"]["vote_weight"])
        trees = {side: _trees(packed) for side, packed in _under("trees", arrays).items()}
        return ConfidenceModel(
            header["language_model"], prediction, History(header["history"]), trees, arrays["curve"]
        )

    return _load(path, build)


def read_header(path: Path) -> dict[str, Any]:
    with safe_open(path, "numpy") as file:
        return dict(json.loads((file.metadata() or {})["surefinch"]))


def _save(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    header = json.loads(json.dumps({"format": FORMAT, **header}))
    header["checksum"] = _checksum(header, arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        save_file(arrays, draft, {"surefinch": json.dumps(header)})
        draft.chmod(0o644)


def _load(path: Path, build: Callable[[dict[str, Any], Arrays], T]) -> T:
    try:
        header = read_header(path)
        if header["format"] != FORMAT:
            raise ValueError(f"it has format {header['format']}, and this release reads format {FORMAT}")
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("it is damaged (its checksum does not match)")
        return build(header, arrays)
    except (SafetensorError, KeyError, json.JSONDecodeError, OSError, ValueError) as error:
        cause = error if type(error) is ValueError else f"it is damaged ({error})"
        remedy = (
            "Reinstall Surefinch."
            if path.parent == SHIPPED
            else "Refit it, or delete it to use the shipped one."
        )
        raise UnusableInputError(f"The profile {path} cannot be used: {cause}. {remedy}") from error


def _checksum(header: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()[:32]


def _under(folder: str, arrays: Arrays) -> Arrays:
    return {
        name.partition("/")[2]: values for name, values in arrays.items() if name.startswith(f"{folder}/")
    }


def _pack(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.compress(data), dtype=np.uint8)


def _unpack(packed: NDArray[np.uint8]) -> bytes:
    return zlib.decompress(packed.tobytes())


def _trees(packed: NDArray[np.uint8]) -> Any:
    """XGBoost's own binary JSON, which holds no code."""
    import xgboost

    return xgboost.Booster(model_file=bytearray(_unpack(packed)))
