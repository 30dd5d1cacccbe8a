"""Texts other than the built-in leads, cut into chunks: whole Wikipedia articles, and users' documents."""

from dataclasses import dataclass

from retrieval.origin import Origin

CHUNK_CHARACTERS = 600


@dataclass(frozen=True)
class Chunk:
    text: str
    title: str
    origin: Origin
    subject: str = ""
    """The scientific name of the taxon that the document is about, if it is about one."""
    opening: bool = False
    """The chunk is from the start of the document, and so is like a lead."""


def split(text: str) -> list[str]:
    """Cut a text into chunks: whole paragraphs where they fit, and otherwise whole sentences."""
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        [r"\n\s*\n", r"\n", r"(?<=[\w)]{2}[.!?])\s+(?=[A-Z])", r"\s"],
        is_separator_regex=True,
        chunk_size=CHUNK_CHARACTERS,
        chunk_overlap=0,
    )
    return splitter.split_text(text)
