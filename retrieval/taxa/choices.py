"""Saying how a name was read, or asking which was meant."""

from collections.abc import Iterable, Sequence

from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.taxa.taxonomy import Taxon

Resolved = Found[Taxon] | Unresolved


def label(taxon: Taxon) -> str:
    """A name for people that resolves to this taxon."""
    return f"{taxon.name} ({taxon.common_name})" if taxon.common_name else taxon.name


def read_as(text: str, taxon: Taxon) -> Found[Taxon]:
    return Found(taxon, f"I read “{text}” as {taxon.name}.")


def which(text: str, taxa: Sequence[Taxon]) -> Unresolved:
    def choice(taxon: Taxon) -> str:
        homonyms = [other for other in taxa if other.name == taxon.name]
        return f"{taxon.name} ({landmark(taxon, homonyms)})" if len(homonyms) > 1 else label(taxon)

    return Unresolved(text, f"Which “{text}” do you mean?", tuple(map(choice, taxa[:MOST_CHOICES])), True)


def landmark(taxon: Taxon, homonyms: Iterable[Taxon]) -> str:
    """A well-known group that holds this taxon and none of its homonyms."""
    others = [other for other in homonyms if other != taxon]
    groups = [taxon.ranked[rank] for rank in ("class", "order", "family", "phylum") if rank in taxon.ranked]
    return next((g.name for g in (*groups, *taxon.ancestry()) if not any(map(g.holds, others))), taxon.name)
