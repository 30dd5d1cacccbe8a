"""Search by meaning, in Chroma: over the best-known pages, and over the chunks of longer documents."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from retrieval.documents import EMBEDDER
from retrieval.errors import refusing
from retrieval.evidence import Chunk
from retrieval.normalization import fold, stem
from retrieval.pretrained import Encoder
from retrieval.storage import open_or_build
from retrieval.taxa.taxonomy import Taxon, Taxonomy
from retrieval.text import Text

SHORTEST_EMBEDDED, OPENING_TOKENS = 1000, 48
"""Embedding every page would take an hour, so long pages with a common name are embedded by their opening."""
BATCH_SIZE = 2_000
SHORTLIST, CHOSEN, CHUNK_TOKENS, STEM_LETTERS = 14, 4, 128, 5
MOST_KEPT = 5_000  # The vectors of chunks are kept for later questions, until there are this many.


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
        self.taxonomy, self.embedder = taxonomy, embedder
        key = "storage.chroma_server_unusable" if server else "storage.chroma_unusable"
        # Chroma and its HTTP client share no base class.
        self._refusing = partial(refusing, key, Exception, host=urlsplit(server).hostname)
        pages, vectors = open_or_build(path, stored, _build, taxonomy, embedder)
        name = f"surefinch-{hashlib.sha256(repr((EMBEDDER, pages)).encode()).hexdigest()[:12]}"
        with self._refusing():
            self._collection = collection(name, server, ef_construction=64, ef_search=400)
            if self._collection.count() < len(pages):
                for batch in (slice(at, at + BATCH_SIZE) for at in range(0, len(pages), BATCH_SIZE)):
                    self._collection.upsert(list(map(str, pages[batch])), vectors[batch])

    def search(self, text: str, most: int) -> list[Taxon]:
        vector = embed(self.embedder, [text])
        with self._refusing():
            (found,) = self._collection.query(vector, n_results=most, include=[])["ids"]
        return [self.taxonomy.get(int(number)) for number in found]


class ChunkIndex:
    """An article has too many chunks to embed while someone waits, so words make a shortlist first."""

    def __init__(self, embedder: Encoder) -> None:
        self.embedder = embedder
        self._collection = collection("surefinch-chunks")

    def nearest(self, text: str, cues: Sequence[str], chunks: Sequence[Chunk]) -> list[Chunk]:
        """The chunks nearest in meaning to `text`, among those that share most stems with the `cues`."""
        if len(chunks) <= CHOSEN:
            return list(chunks)
        wanted = _stems(" ".join(cues))
        ranked = sorted(chunks, key=lambda chunk: -len(wanted & _stems(f"{chunk.title} {chunk.text}")))
        shortlist = {_id(chunk): chunk for chunk in ranked[:SHORTLIST]}
        if self._collection.count() > MOST_KEPT:
            self._collection.delete(self._collection.get(include=[])["ids"])
        known = set(self._collection.get(list(shortlist), include=[])["ids"])
        if new := [key for key in shortlist if key not in known]:
            texts = [f"{shortlist[key].title}. {shortlist[key].text}" for key in new]
            self._collection.upsert(new, embed(self.embedder, texts, longest=CHUNK_TOKENS))
        vector = embed(self.embedder, [text])
        (best,) = self._collection.query(vector, ids=list(shortlist), n_results=CHOSEN, include=[])["ids"]
        return [shortlist[key] for key in best]


def _stems(text: str) -> set[str]:
    """Stems cut short, because Snowball alone keeps "pregnant" and "pregnancy" apart."""
    return {stem(word)[:STEM_LETTERS] for word in fold(text).split()}


def _id(chunk: Chunk) -> str:
    return hashlib.sha256(f"{chunk.title}\n{chunk.text}".encode(errors="replace")).hexdigest()[:24]


def collection(name: str, server: str = "", **hnsw: int) -> Any:
    """A Chroma collection. A local one is in memory, as Chroma's files lose writes from two processes."""
    import chromadb

    settings = chromadb.Settings(anonymized_telemetry=False)
    client = chromadb.HttpClient(server, settings=settings) if server else chromadb.EphemeralClient(settings)
    configuration: Any = {"hnsw": {"space": "cosine", **hnsw}}
    return client.get_or_create_collection(name, configuration=configuration, embedding_function=None)
