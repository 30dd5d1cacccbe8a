"""How taxa and places stand in an English sentence: articles, number, and verbs that agree with them."""

import re

from measures.open_qa.question import Question
from retrieval.documents.passages import subject_of
from retrieval.places.gazetteer import Level, Place
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

TAKES_ARTICLE = re.compile(
    r"United |Republic|[Bb]asin$|Gulf |Coast$(?<!Ivory Coast)|Horn of|District of|^Sahara$|(?:Netherlands|"
    r"Philippines|Bahamas|Gambia|Maldives|Seychelles|Comoros|Islands|Isles|Mountains|Peninsula|Desert|Plateau|"
    r"Plains?|Range|Ocean|Sea|Hemisphere|World|subcontinent|Americas|Andes|Alps|Himalayas|Pyrenees|Balkans|"
    r"Antilles|Guianas|Caribbean|Mediterranean|Middle East|Far East|Arctic|Antarctic|Sahel|Caucasus|Levant|"
    r"Midwest|Pacific Northwest|Palearctic|Nearctic|Holarctic|Neotropics|Indo-Pacific|Carolinas|Dakotas|"
    r"Everglades|Serengeti)$"
)
PLURAL = re.compile(r"(?i)(?<![siu'’])s$")
PLURAL_VERBS = {"is": "are", "was": "were", "does": "do", "has": "have"}
ROOTED = ("Viridiplantae", "Fungi")


def with_article(name: str) -> str:
    """Gives "the Netherlands" and "the eastern United States", but "Peru"."""
    return f"the {name}" if TAKES_ARTICLE.search(name) else name


def called(thing: Found[Taxon] | Taxon | Place) -> str:
    """A name in full: "the lion (Panthera leo)", "piranhas (Serrasalmidae)", "Cook County, Illinois"."""
    if isinstance(thing, Place):
        is_county = thing.level is Level.COUNTY
        return (
            f"{thing.name}, {thing.parent.name}" if is_county and thing.parent else with_article(thing.name)
        )
    if isinstance(thing, Found) and thing.is_informal:
        return thing.written
    taxon, word = (thing.value, thing.written) if isinstance(thing, Found) else (thing, "")
    if not taxon.is_group:
        return f"the {taxon.common_name} ({taxon.name})" if taxon.common_name else taxon.name
    if PLURAL.search(word):
        return f"{word} ({taxon.name})"
    word = word or taxon.common_name.lower()
    return f"members of {taxon.name} ({word})" if word else f"members of {taxon.name}"


def group_called(name: Found[Taxon]) -> str:
    """As `called`, but without "members of": "owls (Strigiformes)"."""
    taxon = name.value
    if name.is_informal or not taxon.is_group:
        return called(name)
    word = name.written or (subject_of(taxon).lower() if taxon.common_name else "")
    return f"{word} ({taxon.name})" if word else taxon.name


def subject(name: Found[Taxon]) -> str:
    """The subject of a question, by its everyday name alone: "the aardvark", "otters", "members of Bufo"."""
    if PLURAL.search(name.written):
        return name.written
    taxon = name.value
    if taxon.is_group:
        return subject_of(taxon).lower() if taxon.common_name else f"members of {taxon.name}"
    return subject_of(taxon)


def conjugated(verb: str, name: Found[Taxon]) -> str:
    """One of `PLURAL_VERBS`, in the plural if its subject is a group."""
    return PLURAL_VERBS[verb] if name.value.is_group else verb


def live(name: Found[Taxon] | None) -> str:
    """Animals live in a place, and plants and fungi grow there."""
    kingdom = name.value.ranked.get("kingdom") if name else None
    return "grow" if kingdom and kingdom.name in ROOTED else "live"


def agreeing(question: Question) -> str:
    """A question in which a name has replaced "it" or "they", with its verb made to agree with that name."""
    text = question.text
    if [question.name] == list(map(subject_of, question.subjects)):
        is_group = question.subjects[0].is_group and bool(question.subjects[0].common_name)
        for singular, plural in PLURAL_VERBS.items():
            wrong, right = (singular, plural) if is_group else (plural, singular)
            text = re.sub(rf"(?i)\b{wrong}(?= {re.escape(question.name)}(?!['’]| and\b))", right, text)
    return text
