"""Cutting text into chunks, and into single sentences that can each be read without the rest."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from retrieval.evidence import Chunk
from retrieval.taxa.taxonomy import Taxon

CHUNK_CHARACTERS = 600
SNAPSHOT_DATE = "2024-09"
"""When the pages and the taxonomy were copied, at the latest."""
SENTENCE_END = re.compile(
    r"(?<=[\w)\]\"”'’]{2}[.!?])(?<!\b[MSDJ][tr]\.)(?<!\bsyn\.)(?<!\bvar\.)(?<!\bal\.)\s+(?=[A-Z])"
    r"|(?<=[.!?][\"”])\s+(?=[A-Z])|(?<=\d\s[gm]\.)\s+(?=[A-Z])"
)
PRONOUN = re.compile(
    r"^(?:(?P<one>It|Th(?:is|e) (?:species|bird|frog|bat|animal|plant|fish|tree))\b(?! name| epithet|['’])"
    r"(?! (?:is|was|has been) (?:\w+ )?\w+ (?:that|whether|if)\b)|(?P<many>They)\b|(?P<own>Its|Their)\b)"
)


@dataclass(frozen=True)
class Passage:
    """One sentence about the taxon `page`."""

    page: Taxon
    position: int
    text: str
    """The sentence as it stands on the page."""
    chunk: Chunk | None = None
    """The chunk that holds the sentence, if the page's lead does not."""

    @property
    def is_opening(self) -> bool:
        """Whether the sentence is from a lead, or from the start of another document on the same taxon."""
        return self.chunk is None or (self.chunk.opening and self.chunk.subject == self.page.name)

    @property
    def surroundings(self) -> str:
        return self.chunk.text if self.chunk else self.page.lead

    @cached_property
    def standalone(self) -> str:
        """The sentence with the page's subject in place of an opening "it" or "they"."""
        name = subject_of(self.page)

        def named(match: re.Match[str]) -> str:
            if match["own"]:
                return f"{name}'" if self.page.is_group and name.endswith("s") else f"{name}'s"
            # The "they" of a species' page may be its males or its eggs, and a group's "it" one member.
            return name if bool(match["many"]) == self.page.is_group else match[0]

        on_another = self.chunk and self.chunk.subject != self.page.name
        text = self.text if on_another else PRONOUN.sub(named, self.text)
        return text[0].upper() + text[1:]

    @cached_property
    def in_context(self) -> str:
        """What a model reads: the sentence, under its page's name if it does not hold that."""
        name = subject_of(self.page).removeprefix("the ")
        text = self.standalone
        return text if re.sub("(?:ie|e)?s$", "", name.lower()) in text.lower() else f"{name}: {text}"


def subject_of(page: Taxon) -> str:
    """What the page's subject is called in a sentence: "the aardvark", "penguins", "Hyla annectans"."""
    if not page.common_name:
        return page.name
    if not page.is_group:
        return f"the {page.common_name.partition('/')[0]}"
    name = page.common_name
    if name.endswith(("us", "ss", "x", "ch")):
        return f"{name}es"
    is_plural = name.endswith(("s", "fish", "deer", "sheep", "ice", "eese", "ae", "i"))
    return name if is_plural else re.sub("(?<=[^aeiou])y$", "ie", name) + "s"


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


def sentences(*texts: str, complete: bool = False) -> list[str]:
    """The sentences of each text in turn. `complete` drops blanks, and a last sentence that was cut short.

    The snapshot cuts long leads off. The fragment is no use as a quotation, but the places in it still count.
    """
    found = [sentence for text in texts for sentence in SENTENCE_END.split(text)]
    if not complete:
        return found
    found = [sentence for sentence in found if sentence.strip()]
    return found[:-1] if found and found[-1].endswith(("...", "…", ":")) else found


@lru_cache(5_000)
def passages(page: Taxon) -> tuple[Passage, ...]:
    return tuple(Passage(page, n, text) for n, text in enumerate(sentences(page.lead, complete=True)))
