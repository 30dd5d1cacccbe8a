"""Common names, of which one may be given to many taxa, by sources of unequal weight."""

from collections import Counter
from collections.abc import Callable, Sequence

from retrieval.normalization import fold
from retrieval.resolution import Found
from retrieval.taxa.choices import Resolved, which
from retrieval.taxa.spelling import WORDS, inflections, name_key
from retrieval.taxa.taxonomy import NameKind, Taxon, Taxonomy

SUPPORT = {NameKind.PAGE_TITLE: 5, NameKind.NCBI_COMMON: 2, NameKind.FIRST_IN_LEAD: 2, NameKind.IN_LEAD: 1}
RELIABLE = (NameKind.PAGE_TITLE, NameKind.NCBI_COMMON)
EVERYDAY_NAMES = {name_key(name): latin.split(" / ") for name, latin in WORDS["names"].items()}
APART = {name_key(name): latin.split(" / ") for name, latin in WORDS["apart"].items()}


class CommonNames:
    """`look_up` resolves a name of any kind, such as the choices of a question."""

    def __init__(self, taxonomy: Taxonomy, look_up: Callable[[str], Resolved | None]) -> None:
        self.taxonomy, self._look_up = taxonomy, look_up

    def resolve(self, text: str) -> Resolved | None:
        """Go by words.toml, or else by the best-supported taxon, or else by the names that end alike."""
        *modifiers, head = fold(text).split() or [""]
        head = next((WORDS["clipped"][form] for form in inflections(head) if form in WORDS["clipped"]), head)
        forms = inflections(name_key(" ".join([*modifiers, head])))
        if everyday := next((EVERYDAY_NAMES[form] for form in forms if form in EVERYDAY_NAMES), None):
            taxa = list(map(self.taxonomy.largest, everyday))
            apart = tuple(self.taxonomy.largest(name) for form in forms for name in APART.get(form, ()))
            return Found(taxa[0], apart=apart) if len(taxa) == 1 else which(text, taxa)
        last_words = [] if modifiers else inflections(head)
        bearers = [taxon for word in last_words for taxon in self.taxonomy.ending_in(word)]
        listed = self.taxonomy.named(forms)
        reliable = {taxon for taxon, kind in listed if kind in RELIABLE}
        support = _support(listed, forms)
        ranked = sorted(+support, key=lambda taxon: (-support[taxon], -len(taxon.lead)))
        if not modifiers and head in self.taxonomy.modifiers:  # "The Iceland or Icelandic catshark".
            ranked = [taxon for taxon in ranked if taxon in reliable or taxon in bearers or taxon.is_group]
        if ranked:
            best = ranked[0]
            rivals = [taxon for taxon in ranked if _is_rival(taxon, best, support, forms)]
            if modifiers == ["wild"] and (best, NameKind.PAGE_TITLE) not in listed:
                rivals += self._groups_called(head, best)
                ranked += rivals
            # One lead's word is not enough to make "monkeys" mean the monkey grasshoppers.
            typical = len(bearers) < 3 or 2 * sum(map(best.holds, bearers)) >= len(bearers)
            if not rivals and (best in reliable or typical):
                return Found(best)
        if group := self._group_of(bearers):
            return Found(group)
        choices = list(dict.fromkeys([*ranked, *sorted(bearers, key=lambda taxon: -len(taxon.lead))]))
        if ranked and modifiers != ["wild"] and all(_nested(ranked[0], other) for other in choices):
            return Found(ranked[0])
        return which(text, choices) if ranked or len(choices) > 2 else None

    def _groups_called(self, word: str, member: Taxon) -> list[Taxon]:
        """The groups around `member` that a word means: "wild cats" may be the wildcat, or any wild cat."""
        if not (found := self.resolve(word)):
            return []
        meanings = [found] if isinstance(found, Found) else map(self._look_up, found.choices)
        taxa = [meaning.value for meaning in meanings if isinstance(meaning, Found)]
        return [taxon for taxon in taxa if taxon != member and taxon.holds(member)]

    def _group_of(self, bearers: Sequence[Taxon]) -> Taxon | None:
        """The smallest group with 90% of the species that bear a name, if 75% of its named species do."""
        members = Counter(group for taxon in bearers for group in taxon.ancestry() if group.is_group)
        holding = [group for group, count in members.items() if count >= max(2, 0.9 * len(bearers))]
        group = max(holding, key=lambda group: group.id, default=None)
        return group if group and members[group] >= 0.75 * self.taxonomy.count_common_names(group) else None


def _support(listed: Sequence[tuple[Taxon, NameKind]], forms: Sequence[str]) -> Counter[Taxon]:
    """Each taxon's claim to a name. A genus has one if its page says "gorillas"; none says "unicorns"."""
    support: Counter[Taxon] = Counter()
    for taxon, kind in listed:
        plural = f"{taxon.name.lower()}s"
        support[taxon] += SUPPORT.get(kind, 2 if plural in forms and plural in taxon.lead.lower() else 0)
    return support


def _is_rival(taxon: Taxon, best: Taxon, support: Counter[Taxon], forms: Sequence[str]) -> bool:
    """Whether a taxon has over half the support of the best one, or is far better known by that name."""
    better_known = name_key(taxon.common_name) in forms and len(taxon.lead) > 2 * len(best.lead)
    return not _nested(taxon, best) and (2 * support[taxon] > support[best] or better_known)


def _nested(first: Taxon, second: Taxon) -> bool:
    return first.holds(second) or second.holds(first)
