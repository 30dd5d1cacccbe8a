"""Search by meaning, in Chroma, over the best-known pages."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from retrieval.documents.models import EMBEDDER
from retrieval.errors import UnusableInputError
from retrieval.pretrained import Encoder
from retrieval.taxa.taxonomy import Taxon, Taxonomy

SHORTEST_EMBEDDED, OPENING_TOKENS = 1000, 48
"""Embedding every page would take an hour, so long pages with a common name are embedded by their opening."""
UPLOAD = 2_000


def embed(
    embedder: Encoder, texts: Sequence[str], progress: str = "", longest: int = OPENING_TOKENS
) -> NDArray[np.float32]:
    vectors = np.empty((len(texts), embedder.model.config.hidden_size), dtype=np.float32)
    with tqdm(desc=progress, total=len(texts), disable=not progress, mininterval=1) as bar:
        for rows, inputs, outputs in embedder.run(texts, longest=longest):
            vectors[rows] = (
                (outputs.last_hidden_state * inputs.attention_mask[..., None]).sum(1).cpu().numpy()
            )
            bar.update(len(rows))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def build(path: Path, taxonomy: Taxonomy, embedder: Encoder) -> None:
    pages = taxonomy.well_known(SHORTEST_EMBEDDED)
    vectors = embed(embedder, [page.lead for page in pages], "Embedding pages (first run only)")
    np.savez(path, pages=[page.id for page in pages], vectors=vectors.astype(np.float16))


def stored(path: Path) -> tuple[list[int], NDArray[np.float32]]:
    with np.load(path) as file:
        return file["pages"].tolist(), file["vectors"].astype(np.float32)


class VectorIndex:
    """Embedded Chroma loses writes from two processes, so each holds its own in memory."""

    def __init__(
        self,
        pages: list[int],
        vectors: NDArray[np.float32],
        taxonomy: Taxonomy,
        embedder: Encoder,
        server: str,
    ) -> None:
        self.taxonomy, self.embedder, self.server = taxonomy, embedder, server
        name = f"surefinch-{hashlib.sha256(repr((EMBEDDER, pages)).encode()).hexdigest()[:12]}"
        index: Any = {"hnsw": {"space": "cosine", "ef_construction": 64, "ef_search": 400}}
        try:
            self._collection = client(server).get_or_create_collection(
                name, configuration=index, embedding_function=None
            )
            if self._collection.count() < len(pages):
                for at in range(0, len(pages), UPLOAD):
                    self._collection.upsert(
                        list(map(str, pages[at : at + UPLOAD])), vectors[at : at + UPLOAD]
                    )
        except Exception as error:  # Chroma and its HTTP client share no base class.
            raise self._unusable(error) from error

    def search(self, text: str, most: int) -> list[Taxon]:
        vector = embed(self.embedder, [text])
        try:
            (found,) = self._collection.query(vector, n_results=most, include=[])["ids"]
        except Exception as error:
            raise self._unusable(error) from error
        return [self.taxonomy.get(int(number)) for number in found]

    def _unusable(self, error: Exception) -> UnusableInputError:
        where = f"The Chroma server at {urlsplit(self.server).hostname}" if self.server else "Chroma"
        return UnusableInputError(f"{where} cannot be used: {error}")


def client(server: str) -> Any:
    import chromadb

    settings = chromadb.Settings(anonymized_telemetry=False)
    if not server:
        return chromadb.EphemeralClient(settings)
    return chromadb.HttpClient(server, settings=settings)
