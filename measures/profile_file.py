"""A profile (a fitted model and what it is valid for) on disk: a safetensors file with a JSON header."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialised

from retrieval.errors import UnusableInputError
from retrieval.storage import replacing
from retrieval.text import Text

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
FORMAT = 3
"""Earlier formats are read too. In format 1, a profile which `calibrate` made lacks its labelled `ROWS`."""
ROWS = "rows"
SHIPPED = Path(__file__).with_name("profiles")


def find(name: str, data_dir: Path) -> Path | None:
    """The user's own profile if there is one, or else the shipped one."""
    return next(filter(Path.exists, (data_dir / "profiles" / name, SHIPPED / name)), None)


def stem_for(language_model: str) -> str:
    """A model's name as it stands in a file name."""
    return re.sub(r"[^\w.-]+", "--", language_model)


def checksum(path: Path) -> str:
    """The profile's checksum, once it has been verified. Other profiles refer to this one by it."""
    return str(load(path)[0]["checksum"])


def read_header(path: Path) -> Header:
    with safe_open(path, "numpy") as file:
        return dict(json.loads((file.metadata() or {})["surefinch"]))


def save(path: Path, header: Header, arrays: Arrays) -> Path:
    header = json.loads(json.dumps({"format": FORMAT, **header}))
    header.pop("checksum", None)
    header["checksum"] = _checksum(header, arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(serialised(arrays, {"surefinch": json.dumps(header)}))
    return path


@contextmanager
def opened(path: Path) -> Iterator[tuple[Header, Arrays]]:
    """A profile's verified header and arrays, to build its model from.

    The block refuses a profile by raising `ValueError(text)`, and the user is shown that text as the cause.
    """
    with refusing_damage(path):
        header = read_header(path)
        if header["format"] > FORMAT:
            raise ValueError(Text("profiles.cause.later_format", format=header["format"], latest=FORMAT))
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if header["checksum"] != _checksum({k: v for k, v in header.items() if k != "checksum"}, arrays):
            raise ValueError(Text("profiles.cause.checksum"))
        yield header, arrays


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, KeyError, OSError, RuntimeError, ValueError) as error:
        is_refusal = type(error) is ValueError
        cause = error.args[0] if is_refusal else Text("profiles.cause.damaged", error=str(error))
        remedy = Text("profiles.remedy.shipped") if path.parent == SHIPPED else Text("profiles.remedy.own")
        raise UnusableInputError(Text("profiles.unusable", path=path, cause=cause, remedy=remedy)) from error


def load(path: Path) -> tuple[Header, Arrays]:
    with opened(path) as contents:
        return contents


def digests(data: Mapping[str, object]) -> dict[str, str]:
    """A digest of each file's parsed contents, so that comments and layout do not count."""
    texts = {name: json.dumps(contents, sort_keys=True) for name, contents in data.items()}
    return {name: hashlib.sha256(text.encode()).hexdigest()[:8] for name, text in texts.items()}


def check_data(fitted_on: Mapping[str, str], current: Mapping[str, str]) -> None:
    """Within `opened`, refuse a profile if the `digests` of the data behind its features have changed."""
    if changed := tuple(name for name in current if current[name] != fitted_on.get(name)):
        raise ValueError(Text("profiles.cause.other_data", files=changed))


def stored_rows(path: Path) -> tuple[Header, Arrays]:
    """The header and the arrays of a profile that holds its labelled rows."""
    header, arrays = load(path)
    if ROWS not in arrays:
        raise UnusableInputError(Text("profiles.no_rows", path=path))
    return header, arrays


def _checksum(header: Header, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()[:32]


def under(folder: str, arrays: Arrays) -> Arrays:
    """The arrays named "folder/key", by key."""
    return {name.partition("/")[2]: arrays[name] for name in arrays if name.startswith(f"{folder}/")}


def in_folder(folder: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """The reverse of `under`."""
    return {f"{folder}/{key}": values for key, values in arrays.items()}


def pack(data: bytes) -> NDArray[np.uint8]:
    """Bytes as a compressed array, since safetensors stores nothing but arrays."""
    return np.frombuffer(zlib.compress(data), dtype=np.uint8)


def unpack(packed: NDArray[np.uint8]) -> bytes:
    return zlib.decompress(packed.tobytes())


def pack_json(value: object) -> NDArray[np.uint8]:
    return pack(json.dumps(value).encode())


def unpack_json(packed: NDArray[np.uint8]) -> Any:
    return json.loads(unpack(packed))
