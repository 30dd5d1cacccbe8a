"""Choosing the chunks of articles and imported documents that bear on a question, with Chroma."""

import hashlib
from collections.abc import Sequence

from retrieval.documents.document import Chunk
from retrieval.documents.vector_index import collection, embed
from retrieval.normalization import fold, stem
from retrieval.pretrained import Encoder

SHORTLIST, CHOSEN, CHUNK_TOKENS = 14, 4, 128
MOST_KEPT = 5_000  # Vectors are kept for later questions, until there are this many.


class ChunkIndex:
    """An article has too many chunks to embed while someone waits, so words make a shortlist first."""

    def __init__(self, embedder: Encoder) -> None:
        self.embedder = embedder
        self._collection = collection("surefinch-chunks")

    def nearest(self, text: str, cues: Sequence[str], chunks: Sequence[Chunk]) -> list[Chunk]:
        """The chunks nearest in meaning to `text`, among those that share most stems with the `cues`."""
        if len(chunks) <= CHOSEN:
            return list(chunks)
        stems = set(map(stem, fold(" ".join(cues)).split()))

        def shared(chunk: Chunk) -> int:
            return len(stems.intersection(map(stem, fold(f"{chunk.title} {chunk.text}").split())))

        shortlist = {_id(chunk): chunk for chunk in sorted(chunks, key=shared, reverse=True)[:SHORTLIST]}
        if self._collection.count() > MOST_KEPT:
            self._collection.delete(self._collection.get(include=[])["ids"])
        known = set(self._collection.get(list(shortlist), include=[])["ids"])
        if new := [key for key in shortlist if key not in known]:
            texts = [f"{shortlist[key].title}. {shortlist[key].text}" for key in new]
            self._collection.upsert(new, embed(self.embedder, texts, longest=CHUNK_TOKENS))
        vector = embed(self.embedder, [text])
        (best,) = self._collection.query(vector, ids=list(shortlist), n_results=CHOSEN, include=[])["ids"]
        return [shortlist[key] for key in best]


def _id(chunk: Chunk) -> str:
    return hashlib.sha256(f"{chunk.title}\n{chunk.text}".encode(errors="replace")).hexdigest()[:24]
