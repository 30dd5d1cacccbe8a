"""English: the catalogue in this folder's TOML files, and the grammar that its templates use as filters."""

import re
from collections.abc import Iterable
from datetime import date
from functools import partial
from operator import attrgetter
from pathlib import Path

from retrieval.documents.passages import subject_of
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon
from ui.locales.catalogue import Catalogue

TAKES_ARTICLE = re.compile(
    r"United |Republic|[Bb]asin$|Gulf |Coast$(?<!Ivory Coast)|Horn of|District of|^Sahara$|(?:Netherlands|"
    r"Philippines|Bahamas|Gambia|Maldives|Seychelles|Comoros|Islands|Isles|Mountains|Peninsula|Desert|Plateau|"
    r"Plains?|Range|Ocean|Sea|Hemisphere|World|subcontinent|Americas|Andes|Alps|Himalayas|Pyrenees|Balkans|"
    r"Antilles|Guianas|Caribbean|Mediterranean|Middle East|Far East|Arctic|Antarctic|Sahel|Caucasus|Levant|"
    r"Midwest|Pacific Northwest|Palearctic|Nearctic|Holarctic|Neotropics|Indo-Pacific|Carolinas|Dakotas|"
    r"Everglades|Serengeti)$"
)


def with_article(name: str) -> str:
    """Gives "the Netherlands" and "the eastern United States", but "Peru"."""
    return f"the {name}" if TAKES_ARTICLE.search(name) else name


def called(thing: Taxon | Place) -> str:
    """A taxon or a place as it stands in a sentence. A county's name needs its state's."""
    if isinstance(thing, Place):
        is_county = thing.level is Level.COUNTY
        return (
            f"{thing.name}, {thing.parent.name}" if is_county and thing.parent else with_article(thing.name)
        )
    if thing.is_group:
        return f"members of {thing.name}" + (f" ({thing.common_name.lower()})" if thing.common_name else "")
    return f"the {thing.common_name} ({thing.name})" if thing.common_name else thing.name


def listing(joiner: str, items: Iterable[object]) -> str:
    """Gives "a, b and c", or with another `joiner`, "a, b or c"."""
    names = list(dict.fromkeys(map(CATALOGUE.worded, items)))
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capital(fact: object) -> str:
    text = CATALOGUE.worded(fact)
    return text[:1].upper() + text[1:]


def percent(share: float) -> str:
    """Rounded down, so that 79.6% is never shown as reaching a threshold of 80%."""
    return f"{int(share * 100 + 1e-6)}%"


def dated(iso: str) -> str:
    """An ISO month or day as "September 2024" or "7 September 2024"."""
    return f"{iso[8:].lstrip('0')} {date.fromisoformat(f'{iso[:7]}-01'):%B %Y}".strip()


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
        "the": with_article,
        "called": called,
        "name": attrgetter("name"),
        "label": attrgetter("label"),
        "everyday_name": subject_of,
        "percent": percent,
        "threshold": lambda share: f"{share * 100:g}%",
        "date": dated,
    },
)
