"""The sentences of whole articles and imported documents that may answer an open question."""

import re

from measures.open_qa.question import Question
from retrieval.documents.passages import Passage, sentences
from retrieval.documents.search import Documents
from retrieval.evidence import Chunk
from retrieval.normalization import fold
from retrieval.resolution import Found
from retrieval.sources.registry import SourceResults, Sources
from retrieval.taxa.taxonomy import Taxon

BY_KEYWORD, LONGEST_SENTENCE = 8, 600


def article_passages(
    question: Question, results: SourceResults, sources: Sources, documents: Documents
) -> tuple[Passage, ...]:
    """The best sentences of the subjects' own documents, and of any other import that names a subject."""
    pages: dict[Chunk, Taxon] = {
        chunk: subject
        for subject in question.subjects
        for chunks in results.chunks.get(subject, {}).values()
        for chunk in chunks
    }
    own = set(pages)
    for known in (known for known in sources.imports() if "chunks" in known.holds):
        for subject in question.subjects:
            pages = dict.fromkeys(known.search(_names(subject), BY_KEYWORD), subject) | pages
        for chunk in () if question.subjects else known.search(question.words, BY_KEYWORD):
            if chunk.subject and isinstance(found := sources.library.taxa.known(chunk.subject), Found):
                pages[chunk] = found.value
    if not pages:
        return ()
    # Headings and the words of a topic's answers find what the question's own words may not.
    cues = [*question.words, question.topic.name, *re.findall(r"[a-z]{3,}", question.topic.answers)]
    openings = [chunk for chunk in pages if chunk.opening and chunk in own]
    rest = [] if question.topic.name == "overview" else [chunk for chunk in pages if chunk not in openings]
    return tuple(
        Passage(pages[chunk], position, text, chunk)
        for chunk in (*openings, *documents.chunks.nearest(question.text, cues, rest))
        for position, text in enumerate(sentences(chunk.text, complete=True))
        if len(text) <= LONGEST_SENTENCE and text.endswith((".", "!", '"', "”"))
        if chunk.subject == pages[chunk].name
        or any(fold(name) in fold(text) for name in _names(pages[chunk]))
    )


def _names(taxon: Taxon) -> list[str]:
    return list(filter(None, (taxon.name, taxon.common_name)))
