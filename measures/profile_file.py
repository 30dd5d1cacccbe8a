"""A profile on disk: one safetensors file, with a JSON header and a checksum."""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialised

from retrieval.errors import UnusableInputError
from retrieval.storage import replacing

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]
FORMAT = 2
"""Format 1 is read too. It differs in that a profile which `calibrate` made lacks its labelled `ROWS`."""
ROWS = "rows"
SHIPPED = Path(__file__).with_name("profiles")


def find(name: str, data_dir: Path) -> Path | None:
    """The user's own profile if there is one, or else the shipped one."""
    return next(
        (path for folder in (data_dir / "profiles", SHIPPED) if (path := folder / name).exists()), None
    )


def stem_for(language_model: str) -> str:
    return re.sub(r"[^\w.-]+", "--", language_model)


def checksum(path: Path) -> str:
    return str(load(path, lambda _header, _arrays: read_header(path)["checksum"]))


def read_header(path: Path) -> dict[str, Any]:
    with safe_open(path, "numpy") as file:
        return dict(json.loads((file.metadata() or {})["surefinch"]))


def save(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    header = json.loads(json.dumps({"format": FORMAT, **header}))
    header["checksum"] = _checksum(header, arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(serialised(arrays, {"surefinch": json.dumps(header)}))


def load(path: Path, build: Callable[[dict[str, Any], Arrays], T]) -> T:
    try:
        header = read_header(path)
        if header["format"] > FORMAT:
            raise ValueError(
                f"it has format {header['format']}, and this release reads up to format {FORMAT}"
            )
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


def stored_rows(path: Path) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays of a profile that holds its labelled rows."""
    header, arrays = load(path, lambda *both: both)
    if ROWS not in arrays:
        raise UnusableInputError(
            f"The profile {path} holds no labelled rows. Give the file that it was made from."
        )
    return header, arrays


def _checksum(header: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()[:32]


def under(folder: str, arrays: Arrays) -> Arrays:
    return {
        name.partition("/")[2]: values for name, values in arrays.items() if name.startswith(f"{folder}/")
    }


def pack(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.compress(data), dtype=np.uint8)


def unpack(packed: NDArray[np.uint8]) -> bytes:
    return zlib.decompress(packed.tobytes())


def pack_json(value: object) -> NDArray[np.uint8]:
    return pack(json.dumps(value).encode())


def unpack_json(packed: NDArray[np.uint8]) -> Any:
    return json.loads(unpack(packed))


def trees(packed: NDArray[np.uint8]) -> Any:
    """XGBoost's own binary JSON, which holds no code."""
    import xgboost

    return xgboost.Booster(model_file=bytearray(unpack(packed)))
