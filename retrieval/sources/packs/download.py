"""Getting one of a pack's files from its publisher or a mirror: resumable, and checked before it is kept."""

import re
import shutil
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests
from tqdm import tqdm

from retrieval.errors import UnusableInputError
from retrieval.sources.packs.catalogue import PublishedFile
from retrieval.sources.packs.folder import digest
from retrieval.storage import writing
from retrieval.text import Text

TIMEOUTS = (5, 30)  # Seconds to connect, and to wait for more bytes.
ATTEMPTS, CHUNK_BYTES = 4, 1 << 14


def is_address(mirror: str) -> bool:
    return re.match(r"https?://", mirror) is not None


def download(file: PublishedFile, folder: Path, mirror: str = "", progress: bool = True) -> Path:
    """Put the file in `folder`, under its own name only once it is whole. Raises `UnusableInputError`."""
    target, part = folder / file.name, folder / f"{file.name}.part"
    if mirror and not is_address(mirror):
        source = Path(mirror).expanduser() / file.name
        if not source.is_file():
            raise UnusableInputError(Text("packs.cause.not_in_mirror", file=file.name, mirror=mirror))
        with writing(part):
            shutil.copyfile(source, part)
    else:
        url, resumed = f"{mirror.rstrip('/')}/{quote(file.name)}" if mirror else file.url, part.exists()
        _fetch(url, part, progress)
        if resumed and not matches(file, part, mirror):  # The earlier piece may be what is wrong.
            part.unlink()
            _fetch(url, part, progress)
    _validator_file(part).unlink(missing_ok=True)
    if not matches(file, part, mirror):
        part.unlink()
        raise UnusableInputError(Text("packs.cause.checksum", file=file.name))
    return part.replace(target)


def matches(file: PublishedFile, path: Path, mirror: str = "") -> bool:
    """Whether a copy has the published checksum, where there is one that applies."""
    algorithm, _, expected = file.checksum.partition(":")
    return not expected or bool(mirror and file.mirrors_differ) or digest(path, algorithm) == expected


def _fetch(url: str, part: Path, progress: bool) -> None:
    """Complete `part`. A transfer that breaks off is taken up again, as long as each attempt gets further."""
    host = urlsplit(url).netloc
    for _ in range(ATTEMPTS):
        before = _size(part)
        with writing(part):
            try:
                return _continue(url, part, progress)
            except requests.RequestException:
                if _size(part) <= before:
                    break
    raise UnusableInputError(
        Text("packs.cause.cut_short" if _size(part) else "packs.cause.unreachable", host=host)
    )


def _continue(url: str, part: Path, progress: bool) -> None:
    """Ask for the rest of the file. `If-Range` makes the server send all of it if it has since changed."""
    headers = {"User-Agent": f"Surefinch/{version('surefinch')}", "Accept-Encoding": "identity"}
    validator = _validator_file(part)
    if have := _size(part):
        headers["Range"] = f"bytes={have}-"
        if validator.exists() and (tag := validator.read_text("latin-1")):
            headers["If-Range"] = tag
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUTS) as reply:
        is_rest = reply.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        if have and not is_rest and reply.status_code in (HTTPStatus.PARTIAL_CONTENT, 416):
            part.unlink()
            return _continue(url, part, progress)
        if not reply.ok:
            host, status = urlsplit(url).netloc, reply.status_code
            raise UnusableInputError(Text("packs.cause.refused", host=host, status=status, file=part.stem))
        have = have if reply.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        tag = reply.headers.get("ETag", "")
        length = reply.headers.get("Content-Length", "")
        total = have + int(length) if length.isdigit() else None
        bar = tqdm(
            desc=part.stem, total=total, initial=have, unit="B", unit_scale=True, delay=1, mininterval=1,
            leave=False, disable=not progress,
        )  # fmt: skip
        with bar, part.open("ab" if have else "wb") as out:
            is_strong = tag and not tag.startswith("W/")
            validator.write_text(tag if is_strong else reply.headers.get("Last-Modified", ""), "latin-1")
            for chunk in reply.iter_content(CHUNK_BYTES):
                bar.update(out.write(chunk))
                out.flush()  # So that a kill loses nothing that has arrived.
    return None


def _validator_file(part: Path) -> Path:
    """Holds the server's tag for the version of the file that `part` is the start of."""
    return part.with_suffix(".version")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
