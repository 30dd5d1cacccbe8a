"""Writing files so that an interruption leaves either the old one or the new one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from retrieval.errors import UnusableInputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` if the block finishes."""
    draft = path.with_name(f"{path.stem}.draft{path.suffix}")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_output(out: Path, suffixes: Sequence[str], source: Path | None = None) -> None:
    """Refuse a file that could not or should not be written, before any work is done."""
    if out.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise UnusableInputError(f"The output file must end in {endings}, and {out.name} does not.")
    if not out.parent.is_dir():
        raise UnusableInputError(f"There is no folder {out.parent} to write {out.name} in.")
    if source and out.exists() and source.exists() and out.samefile(source):
        raise UnusableInputError(f"The output would overwrite the input, {source}. Choose another name.")
