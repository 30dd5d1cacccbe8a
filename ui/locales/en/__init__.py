"""English: the catalogue in this folder's TOML files, and the filters that its templates may use."""

from collections.abc import Iterable
from datetime import date
from functools import partial
from operator import attrgetter
from pathlib import Path

from retrieval.documents.passages import subject_of
from ui.locales.catalogue import Catalogue
from ui.locales.en import grammar


def listing(joiner: str, items: Iterable[object]) -> str:
    """Gives "a, b and c", or with another `joiner`, "a, b or c"."""
    names = list(dict.fromkeys(map(CATALOGUE.worded, items)))
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capital(fact: object) -> str:
    text = CATALOGUE.worded(fact)
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]  # As in “iDigBio”.


def percent(share: float) -> str:
    """Rounded down, so that 79.6% is never shown as reaching a threshold of 80%."""
    return f"{int(share * 100 + 1e-6)}%"


def dated(iso: str) -> str:
    """An ISO year, month or day as "2024", "September 2024" or "7 September 2024"."""
    if "-" not in iso:
        return iso
    return f"{iso[8:10].lstrip('0')} {date.fromisoformat(f'{iso[:7]}-01'):%B %Y}".strip()


CATALOGUE: Catalogue = Catalogue(
    Path(__file__).parent,
    {
        "and": partial(listing, "and"),
        "or": partial(listing, "or"),
        "commas": lambda items: ", ".join(map(CATALOGUE.worded, items)),
        "semicolons": lambda items: "; ".join(map(CATALOGUE.worded, items)),
        "spaces": lambda items: " ".join(map(CATALOGUE.worded, items)),
        "each_quoted": lambda items: [f"“{item}”" for item in items],
        "capital": capital,
        "name": attrgetter("name"),
        "label": attrgetter("label"),
        "read_as": lambda name: capital(name.written) if name.is_informal else name.value.name,
        "everyday_name": subject_of,
        "percent": percent,
        "threshold": lambda share: f"{share * 100:g}%",
        "date": dated,
        "the": grammar.with_article,
        "without_article": lambda name: name.removeprefix("the "),
        "called": grammar.called,
        "group": grammar.group_called,
        "subject": grammar.subject,
        "agreeing": grammar.agreeing,
        "live": grammar.live,
        "lives": lambda name: grammar.live(name) + ("" if name.value.is_group else "s"),
        **{verb: partial(grammar.conjugated, verb) for verb in grammar.PLURAL_VERBS},
    },
)
