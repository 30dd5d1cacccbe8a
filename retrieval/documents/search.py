"""Finding the sentences that bear on a question, best first."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from retrieval.documents import EMBEDDER, RERANKER
from retrieval.documents.keyword_index import KeywordIndex, build
from retrieval.documents.passages import Passage, passages
from retrieval.documents.vector_index import ChunkIndex, VectorIndex
from retrieval.pretrained import Encoder, shared_encoder
from retrieval.storage import INDEX_VERSION, open_or_build
from retrieval.taxa.taxonomy import Taxon, Taxonomy

BY_KEYWORD, FROM_MEMBERS, BY_MEANING = 16, 6, 3  # How many results each kind of search gives.


class Documents:
    """Searches the leads. Each model and index is loaded when it is first needed."""

    def __init__(self, taxonomy: Taxonomy, data_dir: Path, chroma_server: str = "") -> None:
        self.taxonomy, self._folder, self._server = taxonomy, data_dir / "index", chroma_server

    @cached_property
    def keywords(self) -> KeywordIndex:
        path = self._folder / f"sentences-{INDEX_VERSION}.sqlite"
        return open_or_build(path, partial(KeywordIndex, taxonomy=self.taxonomy), build, self.taxonomy)

    @cached_property
    def embedder(self) -> Encoder:
        return shared_encoder(EMBEDDER)

    @cached_property
    def semantic_index(self) -> VectorIndex:
        path = self._folder / f"vectors-{INDEX_VERSION}.npz"
        return VectorIndex(path, self.taxonomy, self.embedder, self._server)

    @cached_property
    def chunks(self) -> ChunkIndex:
        return ChunkIndex(self.embedder)

    @cached_property
    def reranker(self) -> Encoder:
        return shared_encoder(RERANKER, "AutoModelForSequenceClassification")

    def about(self, taxon: Taxon) -> tuple[Passage, ...]:
        return passages(self.taxonomy.described_as(taxon))

    def by_keyword(
        self, words: Sequence[str], names: Sequence[str], groups: Sequence[Taxon]
    ) -> list[Passage]:
        """Sentences with the words or names from any page, and with the words from the groups' members."""
        found = self.keywords.search([*words, *names], BY_KEYWORD)
        return found + [hit for group in groups for hit in self.keywords.search(words, FROM_MEMBERS, group)]

    def by_meaning(self, text: str) -> list[Passage]:
        return [
            passage for page in self.semantic_index.search(text, BY_MEANING) for passage in passages(page)
        ]

    def relevance(self, questions: Sequence[str], texts: Sequence[str]) -> list[float]:
        """The reranker's log-odds that each passage answers its question."""
        return list(self.reranker.logits(questions, texts)[:, 0].tolist())
