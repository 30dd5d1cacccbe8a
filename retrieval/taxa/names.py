"""From a name as someone wrote it to one `Taxon`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, Protocol

from nameparser import ParsedName
from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.normalization import fold
from retrieval.resolution import MOST_CHOICES, Found, Unresolved
from retrieval.taxa.choices import Resolved, label, one_of, read_as, which
from retrieval.taxa.common import EVERYDAY_NAMES, RELIABLE, CommonNames
from retrieval.taxa.spelling import (
    CROSS,
    WORDS,
    epithet_stem,
    inflections,
    name_key,
    parse_latin,
    why_not_the_species,
)
from retrieval.taxa.taxonomy import UNLISTED, NameKind, Taxon, Taxonomy
from retrieval.taxa.unlisted import SHORTEST_CORRECTED, UnlistedNames
from retrieval.text import Text, joined

QUALIFIED = re.compile(r"(.+?)\s*\(([^()]+)\)")
PARENTS_OF_HYBRID = re.compile(r"\([^()]*(?:\sx\s|×)[^()]*\)")
WELL_KNOWN_LEAD = 500  # Characters.


class Imported(NamedTuple):
    """What a name in a user's import stands for."""

    name: str
    groups: tuple[str, ...]
    common_name: str


class PackNames(Protocol):
    """The names in a pack, which are looked up as they are needed."""

    name: str

    def named(self, name: str, exactly: bool) -> Taxon | None:
        """The species with this scientific name. Unless `exactly`, it may have changed gender or genus."""

    def called(self, keys: Sequence[str]) -> list[Taxon]:
        """The species that have a common name with one of these `name_key`s."""


class TaxonNames:
    """Start at `resolve`. Where a name has several meanings, `hints` are groups that hold the one meant."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self._common, self._unlisted = CommonNames(taxonomy, self.known), UnlistedNames(taxonomy)
        self._imported: Mapping[str, Sequence[Imported]] = {}
        self._packs: Sequence[PackNames] = ()
        self.resolve = lru_cache(50_000)(self._resolve)

    def adopt(self, imported: Mapping[str, Sequence[Imported]]) -> None:
        """Replace the names known from users' imports. They are keyed by `name_key`."""
        self._imported = imported
        self.resolve.cache_clear()

    def adopt_packs(self, packs: Sequence[PackNames]) -> None:
        """Replace the packs whose names are known. They are asked in turn, after all other names."""
        self._packs = packs
        self.resolve.cache_clear()

    def _resolve(self, text: str, groups: tuple[str, ...] = ()) -> Resolved:
        if not fold(text):
            return Unresolved(text, Text("names.missing"))
        return self.known(text, groups) or self._did_you_mean(" ".join(text.split()))

    def known(self, text: str, groups: tuple[str, ...] = ()) -> Resolved | None:
        """As `resolve`, but None for an unknown name. `groups` name groups that hold it, widest first."""
        text = re.sub(r" spp?\.?$", "", " ".join(text.split()))  # "Quercus spp." is the genus.
        names = (WORDS["kingdoms"].get(fold(name), name) for name in groups)
        hints = [group for name in names for group in self.taxonomy.scientific(name)]
        return (
            self.exact(text, hints)
            or why_not_the_species(text)
            or self._qualified(text)
            or self.binomial(text, hints)
            or self._unlisted.genus(text)
        )

    def exact(self, text: str, hints: Sequence[Taxon] = ()) -> Resolved | None:
        """Match a scientific or common name, allowing only for case, accents, spacing and plurals."""
        if CROSS.match(text):  # Without its sign, a cross could spell a subspecies.
            return why_not_the_species(text)
        return (
            self._from_imports(text)
            or self._built_in(text, hints)
            or self._scientific_in_packs(text, hints, exactly=True)
            or self._common_in_packs(text, hints)
        )

    def _from_imports(self, text: str) -> Resolved | None:
        """An imported name outranks the built-in ones, except for the taxonomy's scientific names."""
        forms = inflections(name_key(text)) if self._imported else []
        entries = next((self._imported[form] for form in forms if form in self._imported), ())
        if not entries or self.taxonomy.scientific(text):
            return None
        taxa = []
        for name, groups, common_name in dict.fromkeys(entries):
            hints = [taxon for group in groups for taxon in self.taxonomy.scientific(group)]
            found = self._built_in(name, hints) or (
                self._unlisted.species(name, hints) if " " in name else self._unlisted.genus(name)
            )
            if isinstance(found, Found) and found.value not in taxa:
                taxa.append(replace(found.value, common_name=found.value.common_name or common_name))
        if len(taxa) != 1:
            return which(text, taxa) if taxa else None
        note = Text("names.imported_as", name=text, taken_as=taxa[0].name)
        return Found(taxa[0], None if name_key(taxa[0].name) in forms else note)

    def _scientific_in_packs(self, text: str, hints: Sequence[Taxon], exactly: bool) -> Resolved | None:
        for pack in self._packs if " " in text else ():
            if (taxon := pack.named(text, exactly)) and _fits(taxon, hints):
                return Found(taxon) if name_key(taxon.name) == name_key(text) else read_as(text, taxon)
        return None

    def _common_in_packs(self, text: str, hints: Sequence[Taxon]) -> Resolved | None:
        forms = inflections(name_key(text)) if self._packs else []
        for pack in self._packs:
            if taxa := [taxon for taxon in pack.called(forms) if _fits(taxon, hints)]:
                note = Text("names.in_pack_as", source=pack.name, name=text, taken_as=taxa[0].name)
                return which(text, taxa) if taxa[1:] else Found(taxa[0], note)
        return None

    def _built_in(self, text: str, hints: Sequence[Taxon]) -> Resolved | None:
        listed = self.taxonomy.named([name_key(text)])
        scientific = [taxon for taxon, kind in listed if kind is NameKind.SCIENTIFIC]
        if scientific and (text[:1].isupper() or not scientific[0].is_group):
            titled = [taxon for taxon, kind in listed if kind is NameKind.PAGE_TITLE]
            return one_of(text, [*scientific, *titled], hints)
        if synonyms := [taxon for taxon, kind in listed if kind is NameKind.SYNONYM]:
            found = one_of(text, synonyms, hints)
            return read_as(text, found.value) if isinstance(found, Found) else found
        return self._common.resolve(text) or (one_of(text, scientific, hints) if scientific else None)

    def _qualified(self, text: str) -> Resolved | None:
        """A name with a group or another name in brackets, as choices are written: "Morus (Aves)"."""
        if not (match := QUALIFIED.fullmatch(text)):
            return None
        hints = self.taxonomy.scientific(match[2])
        found = self.exact(match[1], hints) or (self.binomial(match[1], hints) if hints else None)
        return found if isinstance(found, Found) or not hints else one_of(match[2], hints)

    def binomial(self, text: str, hints: Sequence[Taxon] = ()) -> Resolved | None:
        """Read the text as a Latin name, with or without authors, that the taxonomy may lack."""
        text = PARENTS_OF_HYBRID.sub("", text).strip()
        if not isinstance(parsed := parse_latin(text), ParsedName):
            return None
        if not parsed.specific_epithet:
            has_author = re.search(r"\d{4}|\.", text)
            return self.exact(parsed.uninomial, hints) if parsed.uninomial and has_author else None
        epithet = fold(parsed.specific_epithet).replace(" ", "-")
        species = f"{parsed.genus} x {epithet}" if parsed.notho else f"{parsed.genus} {epithet}"
        subspecies = parsed.infraspecific_epithet
        if subspecies and (found := self.exact(f"{species} {subspecies}", hints)):
            return found
        found = (
            self.exact(species, hints)
            or self._scientific_in_packs(species, hints, exactly=False)
            or self._unlisted.species(species, hints)
        )
        if subspecies and isinstance(found, Found):
            note = joined(found.note, Text("names.whole_species", epithet=subspecies))
            return Found(found.value, note, f"{species} {subspecies}")
        return found

    def abbreviated(self, initial: str, epithet: str) -> Resolved | None:
        """A binomial with only the first letter of its genus: "E. caballus"."""
        bearers = map(self.taxonomy.get, self.taxonomy.with_epithet(epithet_stem(epithet)))
        taxa = [t for t in bearers if t.name[0].lower() == initial and t.name.endswith(f" {epithet}")]
        text = f"{initial.upper()}. {epithet}"
        if len(taxa) > 1:
            return which(text, sorted(taxa, key=lambda taxon: -len(taxon.lead)))
        return read_as(text, taxa[0]) if taxa else None

    def corrected(self, text: str, groups: tuple[str, ...] = ()) -> Resolved:
        """As `resolve`, but a long name that is one typo from a single well-known taxon is read as that."""
        found = self.resolve(text, groups)
        if isinstance(found, Unresolved) and not found.ambiguous and len(name_key(text)) > SHORTEST_CORRECTED:
            near = self.near(text, most_edits=1)
            if len(near) == 1 and near[0].common_name and len(near[0].lead) > WELL_KNOWN_LEAD:
                return Found(near[0], Text("names.read_as", name=text, taken_as=near[0].common_name))
        return found

    def _did_you_mean(self, text: str) -> Unresolved:
        taxa = self.near(text)
        genus, *rest = text.split()
        if rest:  # Perhaps the genus is misspelled.
            bearers = map(self.taxonomy.get, self.taxonomy.with_epithet(epithet_stem(fold(rest[0]))))
            names = {taxon: taxon.name for taxon in bearers}
            near = process.extract(
                f"{genus} {rest[0]}", names, scorer=OSA.distance, processor=fold, score_cutoff=2
            )
            taxa += [taxon for _, _, taxon in near]
        choices = tuple(dict.fromkeys(map(label, taxa)))[:MOST_CHOICES]
        key = "names.did_you_mean" if choices else "names.unknown"
        return Unresolved(text, Text(key, name=text), choices)

    def near(self, text: str, most_edits: int = 2) -> list[Taxon]:
        """Taxa with a common or group name spelled almost like this, nearest first."""
        key = name_key(text)
        edits = min(most_edits, len(key) // 4, 2)
        keys = self.taxonomy.spellable_keys(key[:1], len(key) - edits - 1, len(key) + edits)
        matches = [
            match
            for form in dict.fromkeys([key, key.removesuffix("s")])
            for match in process.extract(form, keys, scorer=OSA.distance, score_cutoff=edits, limit=12)
        ]
        results = (self.exact(name) for name, _, _ in sorted(matches, key=lambda match: match[1]))
        return list(dict.fromkeys(found.value for found in results if isinstance(found, Found)))

    def is_listed(self, name: str, exactly: bool = False) -> bool:
        """Whether the taxonomy itself has this name. Unless `exactly`, it may have authors or a typo."""
        found = (self.exact if exactly else self.known)(name) if fold(name) else None
        return isinstance(found, Found) and found.value.id != UNLISTED

    def is_attested(self, word: str) -> bool:
        """Whether a word is the title of a page, or a name that NCBI or words.toml gives."""
        forms = inflections(name_key(word))
        in_word_lists = any(form in EVERYDAY_NAMES or form in WORDS["clipped"] for form in forms)
        return in_word_lists or any(kind in RELIABLE for _, kind in self.taxonomy.named(forms))

    def is_everyday(self, text: str) -> bool:
        """Whether a word is a common name, and not just a genus that happens to be spelled like it."""
        return self._common.resolve(text) is not None


def _fits(taxon: Taxon, hints: Sequence[Taxon]) -> bool:
    """Whether some hinted group holds the taxon. With no hints, any taxon fits."""
    return not hints or any(hint.holds(taxon.listed) for hint in hints)
