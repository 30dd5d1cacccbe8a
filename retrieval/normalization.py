"""Reducing text to the form in which names and words are compared."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_UNDECOMPOSABLE = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "×": " x ", "&": " and "}
)
_APOSTROPHES = re.compile(r"['’ʻ‘`]")
_SEPARATORS = re.compile(r"[\W_]+")


def fold(text: str) -> str:
    """Lower case, with no accents or apostrophes, and one space wherever there was other punctuation."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return " ".join(text.lower().split())
    text = text.casefold().translate(_UNDECOMPOSABLE)
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _SEPARATORS.sub(" ", _APOSTROPHES.sub("", text)).strip()


def squash(text: str) -> str:
    """Folded and without spaces: "De Baca" is "DeBaca", and "bumble bee" is "bumblebee"."""
    return fold(text).replace(" ", "")


@lru_cache(50_000)
def stem(word: str) -> str:
    """The Snowball stem of a lower-case English word: "migrates" and "migration" are both "migrat"."""
    from Stemmer import Stemmer

    return Stemmer("english", 0).stemWord(word)  # A new one each time, as threads cannot share a stemmer.


def words(listing: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them, as in the data files."""
    return frozenset(listing.split())


def any_of(phrases: Iterable[str]) -> str:
    """An FTS5 query for any of the phrases. In quotes, a user's words are never read as search syntax."""
    return " OR ".join('"' + phrase.replace('"', '""').replace("\0", " ") + '"' for phrase in phrases)
