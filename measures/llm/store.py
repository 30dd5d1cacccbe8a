"""Readings kept on disk, so that a refit costs no model time and an interrupted run resumes."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tqdm import tqdm

from measures.llm.models import LanguageModel, load_model
from measures.llm.reading import Query, Reading
from retrieval.storage import writing


class Keyed(Protocol):
    def key(self, model: str) -> str: ...


Asked = TypeVar("Asked", bound=Keyed)


def stored_readings(
    queries: Sequence[Query], model: str, path: Path, load: Callable[[], LanguageModel] | None = None
) -> list[Reading]:
    fields = stored(queries, model, path, lambda: (load() if load else load_model(model)).read)
    return [Reading(**own) for own in fields]


def unread(queries: Sequence[Asked], model: str, path: Path) -> list[Asked]:
    known = _known(path)
    return [query for query in dict.fromkeys(queries) if query.key(model) not in known]


def _known(path: Path) -> dict[str, dict[str, Any]]:
    known = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # A kill can cut the last line short.
            fields = json.loads(line)
            known[fields.pop("key")] = fields
    return known


def stored(
    queries: Sequence[Asked], model: str, path: Path, load_reader: Callable[[], Callable[[Asked], Any]]
) -> list[dict[str, Any]]:
    """The fields of each query's reading. Those that the JSON Lines file lacks are taken and appended."""
    known = _known(path)
    if missing := unread(queries, model, path):
        read = load_reader()
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path), path.open("a", encoding="utf-8", buffering=1) as file:
            file.write("\n" if file.tell() and not path.read_bytes().endswith(b"\n") else "")
            for query in tqdm(missing, desc="Taking readings", mininterval=2, delay=2):
                exact = json.dumps(asdict(read(query)))
                fields = known[query.key(model)] = json.loads(
                    exact, parse_float=lambda x: float(f"{float(x):.4g}")
                )
                file.write(json.dumps({"key": query.key(model), **fields}, separators=(",", ":")) + "\n")
    return [known[query.key(model)] for query in queries]
