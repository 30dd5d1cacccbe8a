"""Names, lists and confidences as they are said, with the sentences of wording.toml."""

import re
import tomllib
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from assistant.claims import Claim, Kind
from measures.open_qa.sentences import capitalised
from retrieval.documents.passages import subject_of
from retrieval.places.gazetteer import Level, Place
from retrieval.taxa.taxonomy import Taxon

SAY = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
TAKES_ARTICLE = re.compile(SAY["takes_article"].replace("|\n", "|"))
ROOTED = ("Viridiplantae", "Fungi")


def likelihood(confidence: float) -> str:
    return next(str(phrase) for lowest, phrase in SAY["likelihoods"] if confidence >= lowest)


def percent(share: float) -> str:
    """Rounded down, so that 79.6% is never shown as reaching a threshold of 80%."""
    return f"{int(share * 100 + 1e-6)}%"


def as_asked(threshold: float) -> str:
    return f"{threshold * 100:g}%"


def listing(names: Sequence[str], most: int = 10, joiner: str = "and", others: str = "other places") -> str:
    names = list(dict.fromkeys(names))
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} {others}"]
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def dated(iso: str) -> str:
    """A month, or a day."""
    return f"{iso[8:].lstrip('0')} {date.fromisoformat(f'{iso[:7]}-01'):%B %Y}".strip()


def called(taxon: Taxon) -> str:
    if taxon.is_group:
        return f"members of {taxon.name}" + (f" ({taxon.common_name.lower()})" if taxon.common_name else "")
    return f"the {taxon.common_name} ({taxon.name})" if taxon.common_name else taxon.name


def place_called(place: Place) -> str:
    """With its state or country only where the name alone could mislead."""
    return (
        f"{place.name}, {place.parent.name}"
        if place.level is Level.COUNTY and place.parent
        else with_article(place.name)
    )


def answer(claim: Claim, present: bool) -> str:
    taxon, place = claim.taxon, claim.place
    assert taxon and place
    verb = _verb(taxon)
    forms = (
        {"live": verb, "do": "do", "be": "are"}
        if taxon.is_group
        else {"live": f"{verb}s", "do": "does", "be": "is"}
    )
    key = ("not_native", "native")[present] if claim.native_only else ("absent", "present")[present]
    text = str(
        SAY["answers"][key].format(taxon=called(taxon), place=place_called(place), live_plain=verb, **forms)
    )
    return capitalised(text) if claim.negated or claim.on_grid else f"{'Yes' if present else 'No'}, {text}"


def list_answer(claim: Claim, count: int) -> str:
    taxon, place = claim.taxon, claim.place
    assert taxon and place
    verb = f"{_verb(taxon)}{'s' * (count == 1)} wild in"
    if claim.native_only:
        verb = f"{'is' if count == 1 else 'are'} native to"
    template = SAY["lists"]["one" if count == 1 else "some"]
    return str(template.format(count=count, group=group_called(taxon), verb=verb, place=place_called(place)))


def group_called(taxon: Taxon) -> str:
    return (
        f"{subject_of(taxon).lower()} ({taxon.name})"
        if taxon.is_group and taxon.common_name
        else called(taxon).removeprefix("members of ")
    )


def brief_title(claim: Claim) -> str:
    subject = claim.title or (group_called(claim.taxon) if claim.taxon else "wildlife")
    return f"{subject} in {place_called(claim.place)}" if claim.place else subject


def _verb(taxon: Taxon) -> str:
    return "grow" if "kingdom" in taxon.ranked and taxon.ranked["kingdom"].name in ROOTED else "live"


def with_article(name: str) -> str:
    """ "the Netherlands", "the eastern United States", but "Peru"."""
    return f"the {name}" if TAKES_ARTICLE.search(name) else name


def read_as(claim: Claim) -> str:
    """The question as it was understood."""
    if question := claim.question:
        return capitalised(
            question.asked_of(subject_of(claim.taxon) if claim.taxon else question.name)
            if question.is_plain
            else question.text
        )
    if claim.asked is not Kind.OCCURRENCE or not (claim.taxon and claim.place):
        return ""
    asked = "native to" if claim.native_only else "in"
    return f"{claim.taxon.name} {asked} {claim.place.label}?"
