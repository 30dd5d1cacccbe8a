"""From a name as someone wrote it to one `Taxon`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import nameparser
from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.normalization import fold
from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.taxa.choices import Resolved, label, read_as, which
from retrieval.taxa.spelling import WORDS, epithet_stem, inflections, name_key
from retrieval.taxa.taxonomy import UNLISTED, NameKind, Taxon, Taxonomy
from retrieval.taxa.unlisted import SHORTEST_CORRECTED, UnlistedNames

SUPPORT = {NameKind.PAGE_TITLE: 5, NameKind.NCBI_COMMON: 2, NameKind.FIRST_IN_LEAD: 2, NameKind.IN_LEAD: 1}
EVERYDAY_NAMES = {name_key(name): latin.split(" / ") for name, latin in WORDS["names"].items()}
APART = {name_key(name): latin.split(" / ") for name, latin in WORDS["apart"].items()}
QUALIFIED = re.compile(r"(.+?)\s*\(([^()]+)\)")
PARENTS_OF_HYBRID = re.compile(r"\([^()]*(?:\sx\s|×)[^()]*\)")
CROSS = re.compile(r"[A-Za-z]{3,} [a-z]{3,}(?: [^()]*?| \([^()x×]*\).*?)?(?: [xX] | ?× ?)[A-Za-z]")
DOUBT = re.compile(r"(?i)\b(?:aff|cf|nr)\b")
MISAPPLIED = re.compile(r"\bauct|\bsensu .*\bnon\b")
WELL_KNOWN_LEAD = 500
NAMESAKE_SHARE = 0.75


def _set_apart(text: str) -> str:
    if CROSS.match(text):
        return "a cross between two species"
    (parsed,) = nameparser.parse_all([text.capitalize() if text.isupper() or text[:1].islower() else text])
    if isinstance(parsed, nameparser.Informal):
        return "an identification that is in doubt" if DOUBT.search(text) else ""
    if not isinstance(parsed, nameparser.ParsedName) or not parsed.specific_epithet:
        return ""
    if MISAPPLIED.search(f"{parsed.taxonomic_note or ''} {'auct' * ('hort.' in text and ' non ' in text)}"):
        return "a name that was misapplied to some other species"
    doubted = set(parsed.epithet_qualifier or ()) - {"INFRASPECIFIC"} or DOUBT.search(parsed.unparsed or "")
    return "an identification that is in doubt" if doubted or (parsed.doubtful and "/" in text) else ""


class Imported(NamedTuple):
    """What a name in a user's import stands for."""

    name: str
    groups: tuple[str, ...]
    common_name: str


class TaxonNames:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy, self._unlisted = taxonomy, UnlistedNames(taxonomy)
        self.resolve = lru_cache(50_000)(self._resolve)
        self._imported: Mapping[str, Sequence[Imported]] = {}

    def adopt(self, imported: Mapping[str, Sequence[Imported]]) -> None:
        """Know these names too, by their keys, in place of those adopted before."""
        self._imported = imported
        self.resolve.cache_clear()

    def _resolve(self, text: str, groups: tuple[str, ...] = ()) -> Resolved:
        if not fold(text):
            return Unresolved(text, "Which animal, plant or fungus do you mean?")
        return self.known(text, groups) or self.suggest(" ".join(text.split()))

    def known(self, text: str, groups: tuple[str, ...] = ()) -> Resolved | None:
        """`groups` are names of groups said to hold the taxon, widest first."""
        text = re.sub(r" spp?\.?$", "", " ".join(text.split()))  # "Quercus spp." is the genus.
        hints = [
            group
            for name in groups
            for group in self.taxonomy.scientific(WORDS["kingdoms"].get(fold(name), name))
        ]
        return (
            self.exact(text, hints)
            or self.set_apart(text)
            or self._qualified(text)
            or self.binomial(text, hints)
            or self._unlisted.genus(text)
        )

    def set_apart(self, text: str) -> Unresolved | None:
        """Why a name is not that of the species which it holds: "Rana aff. temporaria", or a cross."""
        why = _set_apart(text)
        return (
            Unresolved(text, f"“{text}” is {why}, so I can't take it for that species.", (), True)
            if why
            else None
        )

    def is_listed(self, name: str, exactly: bool = False) -> bool:
        """Whether the taxonomy itself has this name. Unless `exactly`, it may have authors or a slip."""
        found = (self.exact if exactly else self.known)(name) if fold(name) else None
        return isinstance(found, Found) and found.value.id != UNLISTED

    def exact(self, text: str, hints: Sequence[Taxon] = ()) -> Resolved | None:
        """Match a scientific or common name, allowing only for case, accents, spacing and plurals.

        An imported name outranks the built-in ones, but for the taxonomy's own scientific names.
        """
        if CROSS.match(text):  # Without its sign, a cross could spell a subspecies.
            return self.set_apart(text)
        forms = inflections(name_key(text)) if self._imported else ()
        entries = next((self._imported[form] for form in forms if form in self._imported), ())
        if not entries or self.taxonomy.scientific(text):
            return self._built_in(text, hints)
        taxa = []
        for name, groups, common_name in dict.fromkeys(entries):
            within = [taxon for group in groups for taxon in self.taxonomy.scientific(group)]
            if isinstance(
                found := self._built_in(name, within) or self._unlisted.species(name, within), Found
            ):
                taxa.append(replace(found.value, common_name=found.value.common_name or common_name))
        if len(set(taxa)) != 1:
            return which(text, list(dict.fromkeys(taxa))) if taxa else self._built_in(text, hints)
        own = name_key(taxa[0].name) in forms
        return Found(taxa[0], "" if own else f"An import gives “{text}” as {taxa[0].name}.")

    def _built_in(self, text: str, hints: Sequence[Taxon]) -> Resolved | None:
        key = name_key(text)
        listed = self.taxonomy.named([key])
        scientific = [taxon for taxon, kind in listed if kind is NameKind.SCIENTIFIC]
        if scientific and (text[:1].isupper() or not scientific[0].is_group):
            titled = [taxon for taxon, kind in listed if kind is NameKind.PAGE_TITLE]
            return self._one_of(text, [*scientific, *titled], hints)
        if synonyms := [taxon for taxon, kind in listed if kind is NameKind.SYNONYM]:
            found = self._one_of(text, synonyms, hints)
            return read_as(text, found.value) if isinstance(found, Found) else found
        return self._common(text) or (self._one_of(text, scientific, hints) if scientific else None)

    def group(self, name: str) -> Taxon:
        """The largest taxon with this scientific name."""
        return max(self.taxonomy.scientific(name), key=lambda taxon: taxon.species)

    def _one_of(self, text: str, taxa: Sequence[Taxon], hints: Sequence[Taxon] = ()) -> Resolved:
        # A genus and its subgenus of the same name are one choice.
        taxa = [t for t in dict.fromkeys(taxa) if not any(other != t and other.holds(t) for other in taxa)]
        for hint in hints:
            taxa = [taxon for taxon in taxa if hint.holds(taxon)] or taxa
        return Found(taxa[0]) if len(taxa) == 1 else which(text, taxa)

    def _qualified(self, text: str) -> Resolved | None:
        """A name with a group or another name in brackets, as choices are written: "Morus (Aves)"."""
        if not (match := QUALIFIED.fullmatch(text)):
            return None
        hints = self.taxonomy.scientific(match[2])
        found = self.exact(match[1], hints) or (self.binomial(match[1], hints) if hints else None)
        return found if isinstance(found, Found) or not hints else self._one_of(match[2], hints)

    def _common(self, text: str) -> Resolved | None:
        *modifiers, head = fold(text).split() or [""]
        head = next((WORDS["clipped"][form] for form in inflections(head) if form in WORDS["clipped"]), head)
        forms = inflections(name_key(" ".join([*modifiers, head])))
        if everyday := next((EVERYDAY_NAMES[form] for form in forms if form in EVERYDAY_NAMES), None):
            taxa = list(map(self.group, everyday))
            apart = (name for form in forms if form in APART for name in APART[form])
            return (
                Found(taxa[0], apart=tuple(map(self.group, apart))) if len(taxa) == 1 else which(text, taxa)
            )
        namesakes = (
            [] if modifiers else [t for form in inflections(head) for t in self.taxonomy.ending_in(form)]
        )
        support: Counter[Taxon] = Counter()
        listed = self.taxonomy.named(forms)
        vouched = {taxon for taxon, kind in listed if kind in (NameKind.PAGE_TITLE, NameKind.NCBI_COMMON)}
        for taxon, kind in listed:
            # A genus counts as a common name if its own page says "gorillas". None says "unicorns".
            plural = f"{taxon.name.lower()}s"
            support[taxon] += SUPPORT.get(kind, 2 * (plural in forms and plural in taxon.lead.lower()))
        if not modifiers and self.taxonomy.is_modifier(head):  # "The Iceland or Icelandic catshark".
            support = Counter(
                {t: n for t, n in support.items() if t in vouched or t in namesakes or t.is_group}
            )
        ranked = sorted(+support, key=lambda taxon: (-support[taxon], -len(taxon.lead)))
        if ranked:
            best = ranked[0]
            rivals = [t for t in ranked[1:] if not best.holds(t) and not t.holds(best)]
            # A name that two species go by is not settled by its sources if the other is far better known.
            rivals = [
                t
                for t in rivals
                if 2 * support[t] > support[best]
                or (name_key(t.common_name) in forms and len(t.lead) > 2 * len(best.lead))
            ]
            if modifiers == ["wild"] and (best, NameKind.PAGE_TITLE) not in listed:
                rivals += self._groups_called(head, best)
                ranked += rivals
            # One lead's word is not enough to make "monkeys" mean the monkey grasshoppers.
            typical = len(namesakes) < 3 or 2 * sum(map(best.holds, namesakes)) >= len(namesakes)
            if not rivals and (best in vouched or typical):
                return Found(best)
        if group := self._group_of(namesakes):
            return Found(group)
        choices = list(dict.fromkeys([*ranked, *sorted(namesakes, key=lambda taxon: -len(taxon.lead))]))
        nested = all(choices[0].holds(other) or other.holds(choices[0]) for other in choices)
        if ranked and nested and modifiers != ["wild"]:
            return Found(choices[0])
        return which(text, choices) if ranked or len(choices) > 2 else None

    def _groups_called(self, word: str, member: Taxon) -> list[Taxon]:
        """ "Wild cats" may be the wildcat, or any of the cats that are wild."""
        found = self._common(word)
        meanings = (
            [found] if isinstance(found, Found) else list(map(self.known, found.choices)) if found else []
        )
        return [
            m.value for m in meanings if isinstance(m, Found) and m.value != member and m.value.holds(member)
        ]

    def _group_of(self, namesakes: Sequence[Taxon]) -> Taxon | None:
        """The group that holds nearly all the species called so, if nearly all of its own are called so."""
        members = Counter(group for taxon in namesakes for group in taxon.ancestry() if group.is_group)
        holding = [group for group, count in members.items() if count >= max(2, 0.9 * len(namesakes))]
        group = max(holding, key=lambda group: group.id, default=None)
        return (
            group if group and members[group] >= NAMESAKE_SHARE * self.taxonomy.common_named(group) else None
        )

    def binomial(self, text: str, hints: Sequence[Taxon] = ()) -> Resolved | None:
        """Read the text as a Latin name, with or without authors, that the taxonomy may lack."""
        text = PARENTS_OF_HYBRID.sub("", text).strip()
        if text.isupper() or text[:1].islower():
            text = text.capitalize()
        (parsed,) = nameparser.parse_all([text])
        if not isinstance(parsed, nameparser.ParsedName):
            return None
        if not parsed.specific_epithet:
            authored = re.search(r"\d{4}|\.", text)
            return self.exact(parsed.uninomial, hints) if parsed.uninomial and authored else None
        genus, epithet = str(parsed.genus), fold(str(parsed.specific_epithet)).replace(" ", "-")
        species = f"{genus} x {epithet}" if parsed.notho else f"{genus} {epithet}"
        below = parsed.infraspecific_epithet
        if below and (found := self.exact(f"{species} {below}", hints)):
            return found
        found = self.exact(species, hints) or self._unlisted.species(species, hints)
        if below and isinstance(found, Found):
            note = f"I don't know the subspecies or variety “{below}”, so this is about the whole species."
            return Found(found.value, f"{found.note or ''} {note}".strip(), f"{species} {below}")
        return found

    def corrected(self, text: str, groups: tuple[str, ...] = ()) -> Resolved:
        """As `resolve`, but a long common name that is one slip from only one other is read as that."""
        found = self.resolve(text, groups)
        if isinstance(found, Unresolved) and not found.ambiguous and len(name_key(text)) > SHORTEST_CORRECTED:
            near = self.near(text, most_edits=1)
            if len(near) == 1 and near[0].common_name and len(near[0].lead) > WELL_KNOWN_LEAD:
                return Found(near[0], f"I read “{text}” as {near[0].common_name}.")
        return found

    def abbreviated(self, initial: str, epithet: str) -> Resolved | None:
        """A binomial with only the first letter of its genus: "E. caballus"."""
        bearers = map(self.taxonomy.get, self.taxonomy.with_epithet(epithet_stem(epithet)))
        taxa = [t for t in bearers if t.name[0].lower() == initial and t.name.endswith(f" {epithet}")]
        text = f"{initial.upper()}. {epithet}"
        if len(taxa) > 1:
            return which(text, sorted(taxa, key=lambda taxon: -len(taxon.lead)))
        return read_as(text, taxa[0]) if taxa else None

    def is_vouched(self, word: str) -> bool:
        """Whether a word is the title of a page, or a name that NCBI or `words.toml` gives."""
        forms = inflections(name_key(word))
        kinds = {kind for _, kind in self.taxonomy.named(forms)}
        return bool(
            kinds & {NameKind.PAGE_TITLE, NameKind.NCBI_COMMON}
            or {*EVERYDAY_NAMES, *WORDS["clipped"]} & set(forms)
        )

    def is_everyday(self, text: str) -> bool:
        """Whether a word is a common name, and not just a genus that happens to be spelled like it."""
        return self._common(text) is not None

    def suggest(self, text: str) -> Unresolved:
        """Did-you-mean, for a name that matches nothing."""
        taxa = self.near(text)
        first, *rest = text.split()
        if rest:  # Perhaps the genus is misspelled.
            species = {
                n: self.taxonomy.get(n).name for n in self.taxonomy.with_epithet(epithet_stem(fold(rest[0])))
            }
            near = process.extract(
                f"{first} {rest[0]}", species, scorer=OSA.distance, processor=fold, score_cutoff=2
            )
            taxa += [self.taxonomy.get(number) for _, _, number in near]
        choices = tuple(dict.fromkeys(map(label, taxa)))[:MOST_CHOICES]
        advice = (
            "Did you mean one of these?" if choices else "Check the spelling, or try the scientific name."
        )
        return Unresolved(text, f"I don't know a living thing called “{text}”. {advice}", choices)

    def near(self, text: str, most_edits: int = 2) -> list[Taxon]:
        """Taxa with a common or group name spelled almost like this, nearest first."""
        key = name_key(text)
        edits = min(most_edits, 0 if len(key) < 4 else 1 if len(key) < 8 else 2)
        keys = self.taxonomy.spellable_keys(key[:1], len(key) - edits - 1, len(key) + edits)
        near = [
            match
            for form in dict.fromkeys([key, key.removesuffix("s")])
            for match in process.extract(form, keys, scorer=OSA.distance, score_cutoff=edits, limit=12)
        ]
        near.sort(key=lambda match: match[1])
        found = (self.exact(match) for match, _, _ in near)
        return list(dict.fromkeys(match.value for match in found if isinstance(match, Found)))
