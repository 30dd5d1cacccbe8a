"""A language model's readings and drafts on disk, so a refit costs no model time and a run can resume."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from tqdm import tqdm

from measures.llm.models import Loader
from measures.llm.reading import Query, Reading
from retrieval.storage import writing
from retrieval.text import Text


class Keyed(Protocol):
    def key(self, model: str) -> str: ...


def stored_readings(queries: Sequence[Query], model: str, path: Path, load: Loader) -> list[Reading]:
    return [Reading(**fields) for fields in stored(queries, model, path, lambda: load().read)]


def stored[Q: Keyed](
    queries: Sequence[Q], model: str, path: Path, load: Callable[[], Callable[[Q], Any]]
) -> list[dict[str, Any]]:
    """The fields of each query's result, to four significant digits, from a JSON Lines file.

    Only if the file lacks some is `load` called. The function that it returns computes those, to append.
    """
    results = _results(path)
    if missing := unstored(queries, model, path):
        compute = load()
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path), path.open("a", encoding="utf-8", buffering=1) as file:
            if file.tell() and not path.read_bytes().endswith(b"\n"):
                file.write("\n")
            for query in tqdm(missing, str(Text("models.progress.asking")), mininterval=2, delay=2):
                key, exact = query.key(model), json.dumps(asdict(compute(query)))
                results[key] = json.loads(exact, parse_float=lambda number: float(f"{float(number):.4g}"))
                file.write(json.dumps({"key": key, **results[key]}, separators=(",", ":")) + "\n")
    return [results[query.key(model)] for query in queries]


def unstored[Q: Keyed](queries: Sequence[Q], model: str, path: Path) -> list[Q]:
    """The distinct queries that have no result in the file."""
    results = _results(path)
    return [query for query in dict.fromkeys(queries) if query.key(model) not in results]


def _results(path: Path) -> dict[str, dict[str, Any]]:
    results = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # A kill can cut the last line short.
            fields = json.loads(line)
            results[fields.pop("key")] = fields
    return results
