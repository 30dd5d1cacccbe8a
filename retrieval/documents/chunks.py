"""Choosing the chunks of articles and imported documents that bear on a question, with Chroma."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from retrieval.documents import vector_index
from retrieval.documents.document import Chunk
from retrieval.normalization import fold
from retrieval.pretrained import Encoder

SHORTLIST, CHOSEN, CHUNK_TOKENS = 14, 4, 128
MOST_KEPT = 5_000
STEM = 5


class ChunkIndex:
    """An article has too many chunks to embed while someone waits, so words make a shortlist first."""

    def __init__(self, embedder: Encoder) -> None:
        self.embedder = embedder
        self._collection = vector_index.client("").get_or_create_collection(
            "surefinch-chunks", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )

    def nearest(self, text: str, cues: Sequence[str], chunks: Sequence[Chunk]) -> list[Chunk]:
        if len(chunks) <= CHOSEN:
            return list(chunks)
        stems = {word[:STEM] for word in fold(" ".join(cues)).split()}

        def shared(chunk: Chunk) -> int:
            return len(stems & {word[:STEM] for word in fold(f"{chunk.title} {chunk.text}").split()})

        shortlist = {_id(chunk): chunk for chunk in sorted(chunks, key=shared, reverse=True)[:SHORTLIST]}
        if self._collection.count() > MOST_KEPT:
            self._collection.delete(self._collection.get(include=[])["ids"])
        known = set(self._collection.get(list(shortlist), include=[])["ids"])
        if new := [key for key in shortlist if key not in known]:
            texts = [f"{shortlist[key].title}. {shortlist[key].text}" for key in new]
            self._collection.upsert(new, vector_index.embed(self.embedder, texts, longest=CHUNK_TOKENS))
        (best,) = self._collection.query(
            vector_index.embed(self.embedder, [text]), ids=list(shortlist), n_results=CHOSEN, include=[]
        )["ids"]
        return [shortlist[key] for key in best]


def _id(chunk: Chunk) -> str:
    return hashlib.sha256(f"{chunk.title}\n{chunk.text}".encode(errors="replace")).hexdigest()[:24]
