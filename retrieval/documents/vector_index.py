"""Search by meaning, in Chroma, over the best-known pages."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from retrieval.documents.models import EMBEDDER
from retrieval.errors import UnusableInputError
from retrieval.pretrained import Encoder
from retrieval.storage import open_or_build
from retrieval.taxa.taxonomy import Taxon, Taxonomy
from retrieval.text import Text

SHORTEST_EMBEDDED, OPENING_TOKENS = 1000, 48
"""Embedding every page would take an hour, so long pages with a common name are embedded by their opening."""
BATCH_SIZE = 2_000


def embed(
    embedder: Encoder, texts: Sequence[str], progress: Text | None = None, longest: int = OPENING_TOKENS
) -> NDArray[np.float32]:
    """A unit vector for each text: the mean of its first `longest` tokens' states."""
    vectors = np.empty((len(texts), embedder.model.config.hidden_size), dtype=np.float32)
    with tqdm(desc=str(progress), total=len(texts), disable=not progress, mininterval=1) as bar:
        for rows, inputs, outputs in embedder.run(texts, longest=longest):
            states = outputs.last_hidden_state * inputs.attention_mask[..., None]
            vectors[rows] = states.sum(1).cpu().numpy()
            bar.update(len(rows))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _build(path: Path, taxonomy: Taxonomy, embedder: Encoder) -> None:
    pages = taxonomy.well_known(SHORTEST_EMBEDDED)
    vectors = embed(embedder, [page.lead for page in pages], Text("storage.progress.vectors"))
    np.savez(path, pages=[page.id for page in pages], vectors=vectors.astype(np.float16))


def stored(path: Path) -> tuple[list[int], NDArray[np.float32]]:
    with np.load(path) as file:
        return file["pages"].tolist(), file["vectors"].astype(np.float32)


class VectorIndex:
    """The pages' vectors in Chroma: on `server` if one is given, and otherwise in memory."""

    def __init__(self, path: Path, taxonomy: Taxonomy, embedder: Encoder, server: str) -> None:
        self.taxonomy, self.embedder, self.server = taxonomy, embedder, server
        pages, vectors = open_or_build(path, stored, lambda draft: _build(draft, taxonomy, embedder))
        name = f"surefinch-{hashlib.sha256(repr((EMBEDDER, pages)).encode()).hexdigest()[:12]}"
        with self._reporting_failure():
            self._collection = collection(name, server, ef_construction=64, ef_search=400)
            if self._collection.count() < len(pages):
                for batch in (slice(at, at + BATCH_SIZE) for at in range(0, len(pages), BATCH_SIZE)):
                    self._collection.upsert(list(map(str, pages[batch])), vectors[batch])

    def search(self, text: str, most: int) -> list[Taxon]:
        vector = embed(self.embedder, [text])
        with self._reporting_failure():
            (found,) = self._collection.query(vector, n_results=most, include=[])["ids"]
        return [self.taxonomy.get(int(number)) for number in found]

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Chroma and its HTTP client share no base class.
            key = "storage.chroma_server_unusable" if self.server else "storage.chroma_unusable"
            host = urlsplit(self.server).hostname
            raise UnusableInputError(Text(key, host=host, cause=str(error))) from error


def collection(name: str, server: str = "", **hnsw: int) -> Any:
    """A Chroma collection. A local one is in memory, as Chroma's files lose writes from two processes."""
    import chromadb

    settings = chromadb.Settings(anonymized_telemetry=False)
    client = chromadb.HttpClient(server, settings=settings) if server else chromadb.EphemeralClient(settings)
    configuration: Any = {"hnsw": {"space": "cosine", **hnsw}}
    return client.get_or_create_collection(name, configuration=configuration, embedding_function=None)
