"""Readings kept on disk, so that a refit costs no model time and an interrupted run resumes."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tqdm import tqdm

from measures.language.reading import Query, Reading


class Keyed(Protocol):
    def key(self, model: str) -> str: ...


Asked = TypeVar("Asked", bound=Keyed)


def stored_readings(queries: Sequence[Query], model: str, path: Path) -> list[Reading]:
    def reader() -> Callable[[Query], Reading]:
        from measures.language.local import LocalModel

        return LocalModel(model).read

    return [Reading(**fields) for fields in stored(queries, model, path, reader)]


def stored(
    queries: Sequence[Asked], model: str, path: Path, load_reader: Callable[[], Callable[[Asked], Any]]
) -> list[dict[str, Any]]:
    """The fields of each query's reading. Those that the JSON Lines file lacks are taken and appended."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    known = {}
    for line in text.splitlines():
        with suppress(ValueError):  # A kill can cut the last line short.
            fields = json.loads(line)
            known[fields.pop("key")] = fields
    missing = [query for query in dict.fromkeys(queries) if query.key(model) not in known]
    if missing:
        read = load_reader()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", buffering=1) as file:
            file.write("\n" if text and not text.endswith("\n") else "")
            for query in tqdm(missing, desc="Taking readings", mininterval=5, delay=10):
                exact = json.dumps(asdict(read(query)))
                fields = known[query.key(model)] = json.loads(
                    exact, parse_float=lambda x: float(f"{float(x):.4g}")
                )
                file.write(json.dumps({"key": query.key(model), **fields}, separators=(",", ":")) + "\n")
    return [known[query.key(model)] for query in queries]
