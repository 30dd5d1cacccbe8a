"""Everyday groups that are no one taxon, such as "eagles", "fish" and "trees".

They are read only where a question is about the members of a group: whether any lives in a place, and which.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from retrieval.normalization import fold
from retrieval.resolution import Found, Unresolved
from retrieval.taxa.choices import Resolved
from retrieval.taxa.spelling import WORDS, inflections, name_key
from retrieval.taxa.taxonomy import UNLISTED, Taxon, Taxonomy

INFORMAL_GROUPS = WORDS["groups"]
VASCULAR_PLANTS = "Tracheophyta"
FEWEST_BEARERS = 3
MOSTLY, MANY = 0.75, 0.25
"""The share of a name's bearers that one order must hold, and that must lie outside a genus to widen it."""


def everyday_group(
    written: str, meant: Resolved | None, taxonomy: Taxonomy, to_list: bool
) -> Resolved | None:
    """The group that a plural such as "antelopes" stands for, or else `meant`, its meaning as a name.

    A name with several meanings, such as "robins", is a group only in a request `to_list` them.
    """
    word = fold(written)
    if form := WORDS["growth_forms"].get(word):
        return Found(taxonomy.largest(VASCULAR_PLANTS), written=word, growth_form=form)
    parts = (
        _listed(INFORMAL_GROUPS[word], taxonomy)
        if word in INFORMAL_GROUPS
        else _named_after(word, meant, taxonomy, to_list)
    )
    if not parts:
        return meant
    if len(parts) == 1:
        return Found(parts[0], written=word)
    if isinstance(meant, Found) and meant.value.is_group:
        return replace(meant, written=word, parts=tuple(parts))
    return Found(smallest_holding(parts), written=word, parts=tuple(parts))


def smallest_holding(taxa: Sequence[Taxon]) -> Taxon:
    return next(group for group in taxa[0].ancestry() if all(map(group.holds, taxa)))


def _listed(entry: str, taxonomy: Taxonomy) -> list[Taxon]:
    """The taxa of an entry in words.toml. One that leaves some out is given as its species."""
    within, apart = (
        [taxonomy.largest(name) for name in names.split(" / ") if name]
        for names in entry.partition(" - ")[::2]
    )
    if not apart:
        return within
    species = (taxonomy.get(number) for group in within for number in taxonomy.species_names(group))
    return [taxon for taxon in species if not any(other.holds(taxon) for other in apart)]


def _named_after(word: str, meant: Resolved | None, taxonomy: Taxonomy, to_list: bool) -> list[Taxon]:
    """The related species whose common names end in the singular of a word: every eagle, but no eagle ray."""
    singulars = [form for form in inflections(word) if len(form) < len(word) and form[-1] != " "]
    ending_alike = ((form, taxon) for form in singulars for taxon in taxonomy.ending_in(form.split()[-1]))
    bearers = [taxon for form, taxon in ending_alike if f" {fold(taxon.common_name)}".endswith(f" {form}")]
    if len(bearers) < FEWEST_BEARERS:
        return []
    if isinstance(meant, Found) and meant.value.id != UNLISTED:
        # Most gazelles are of the genus Gazella, but Thomson's is not.
        genus, family = meant.value, meant.value.ranked.get("family")
        kin = [taxon for taxon in bearers if family and family.holds(taxon)] if genus.rank == "genus" else []
        others = [taxon for taxon in kin if not genus.holds(taxon)]
        return [genus, *others] if others and len(others) >= MANY * len(kin) else []
    is_a_name = isinstance(meant, Unresolved) and (
        taxonomy.named(list(map(name_key, singulars))) or set(singulars) & set(WORDS["names"])
    )
    ((order, count),) = Counter(taxon.ranked.get("order") for taxon in bearers).most_common(1)
    if order is None or count < MOSTLY * len(bearers) or (is_a_name and not to_list):
        return []
    return list(filter(order.holds, bearers))
