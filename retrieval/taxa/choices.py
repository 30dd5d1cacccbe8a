"""Choosing among the taxa that a name may mean, and asking the user where that fails."""

from collections.abc import Iterable, Sequence

from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text

Resolved = Found[Taxon] | Unresolved


def label(taxon: Taxon) -> str:
    """A name for people that resolves to this taxon."""
    return f"{taxon.name} ({taxon.common_name})" if taxon.common_name else taxon.name


def read_as(text: str, taxon: Taxon) -> Found[Taxon]:
    return Found(taxon, Text("names.read_as", name=text, taken_as=taxon.name))


def within(taxa: list[Taxon], hints: Iterable[Taxon]) -> list[Taxon]:
    """The taxa that lie in the hinted groups. A hint that holds none of them is ignored."""
    for hint in hints:
        taxa = list(filter(hint.holds, taxa)) or taxa
    return taxa


def one_of(text: str, taxa: Sequence[Taxon], hints: Iterable[Taxon] = ()) -> Resolved:
    """The only taxon that fits, or else a question. A genus and its subgenus of one name count once."""
    outermost = [t for t in dict.fromkeys(taxa) if not any(other != t and other.holds(t) for other in taxa)]
    fitting = within(outermost, hints)
    return Found(fitting[0]) if len(fitting) == 1 else which(text, fitting)


def which(text: str, taxa: Sequence[Taxon]) -> Unresolved:
    def choice(taxon: Taxon) -> str:
        homonyms = [other for other in taxa if other.name == taxon.name]
        return f"{taxon.name} ({telling_group(taxon, homonyms)})" if len(homonyms) > 1 else label(taxon)

    return Unresolved(text, Text("names.which", name=text), tuple(map(choice, taxa[:MOST_CHOICES])), True)


def telling_group(taxon: Taxon, homonyms: Iterable[Taxon]) -> str:
    """The name of a well-known group that holds this taxon and none of its homonyms."""
    others = [other for other in homonyms if other != taxon]
    groups = [taxon.ranked[rank] for rank in ("class", "order", "family", "phylum") if rank in taxon.ranked]
    return next((g.name for g in (*groups, *taxon.ancestry()) if not any(map(g.holds, others))), taxon.name)
