"""The ordinary words of English, as far as the pages use them."""

import re
from collections import Counter
from pathlib import Path

from retrieval.taxa.taxonomy import Taxonomy

LOWER_CASE_WORD = re.compile(r"(?<= )[a-z]{2,}\b")
SHORTEST_LEAD, FEWEST_PAGES = 400, 5
END = "."  # Closes the list, so that a truncated file is noticed.


def build(path: Path, taxonomy: Taxonomy) -> None:
    leads = (lead for _, lead in taxonomy.leads() if len(lead) > SHORTEST_LEAD)
    pages = Counter(word for lead in leads for word in set(LOWER_CASE_WORD.findall(lead)))
    path.write_text(" ".join([*(word for word in pages if pages[word] >= FEWEST_PAGES), END]), "utf-8")


def stored(path: Path) -> frozenset[str]:
    text = path.read_text("utf-8")
    *words, end = text.split()
    if end != END or not text.islower():
        raise ValueError(path)  # The caller builds it again.
    return frozenset(words)
