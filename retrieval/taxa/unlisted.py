"""Placing a Latin name that the taxonomy lacks: as a typo, as a synonym, or among its relatives."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.resolution import Found, Unresolved
from retrieval.taxa.choices import Resolved, read_as, telling_group, which, within
from retrieval.taxa.spelling import epithet_stem
from retrieval.taxa.taxonomy import UNLISTED, Taxon, Taxonomy
from retrieval.text import Text

GENERA_FILE = Path(__file__).with_name("genera.txt")
LATIN_EPITHET = re.compile(r"[a-z-]{2,}(?:[aeiou]|[aeiuon]s|um|on|[aeo]r|x|ps|en|ys|ul|il)")
SHORTEST_CORRECTED = 6  # Letters. One edit turns a shorter word into another real one too easily.
POSSIBLE_SYNONYM, LIKELY_SYNONYM = 0.25, 0.03
"""Limits on how often chance alone would put a second species with the same epithet in the family."""
WELL_LISTED = 0.6
"""In a family with this share of common names, an unlisted name is seldom an unlisted species."""
DOMINANT_GENUS = 4
"""Of two genera of one name, an unlisted species is put in one that has this many times the species."""


@cache
def unlisted_genera() -> dict[str, tuple[str, int]]:
    """For each genus that NCBI lacks, the name and NCBI number of a group that holds it."""
    _heading, *lines = GENERA_FILE.read_text(encoding="utf-8").splitlines()
    return {genus: (group, int(ncbi)) for genus, group, ncbi in map(str.split, lines)}


class UnlistedNames:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy

    def holding(self, genus: str) -> list[Taxon]:
        """The group that genera.txt puts a genus in, if it has that genus."""
        group, ncbi = unlisted_genera().get(genus, ("", 0))
        return [taxon for taxon in self.taxonomy.scientific(group) if taxon.ncbi == ncbi]

    def genus(self, name: str) -> Resolved | None:
        for group in self.holding(name):
            note = Text("names.unlisted.genus", name=name, group=group.name)
            return Found(Taxon(UNLISTED, UNLISTED, name, "genus", group), note)
        return None

    def _genera(self, name: str, hints: Sequence[Taxon]) -> list[Taxon]:
        """Where a species of this genus may belong, largest first."""
        listed = self.taxonomy.scientific(name)
        genera = (
            [taxon for taxon in listed if taxon.rank == "genus"]
            or [taxon for taxon in listed if taxon.rank == "subgenus"]
            or [group for group in self.holding(name) if not hints or group.rank == "genus"]
        )
        return sorted(within(genera, hints), key=lambda genus: -genus.species)

    def species(self, name: str, hints: Sequence[Taxon]) -> Resolved | None:
        genus_name, *_, epithet = name.split()
        genera = self._genera(genus_name, hints)
        bearers = self.taxonomy.with_epithet(epithet_stem(epithet))
        if not bearers and not LATIN_EPITHET.fullmatch(epithet):
            return next(filter(None, (self._misspelled(name, genus) for genus in genera)), None)
        for genus in genera:
            found = self._renamed(name, genus, bearers) if bearers else self._misspelled(name, genus)
            if isinstance(found, Found) and (found.value.id != UNLISTED or len(genera) == 1):
                return found
        if len(genera) > 1 and genera[0].species >= DOMINANT_GENUS * genera[1].species:
            group = telling_group(genera[0], genera)
            note = Text("names.unlisted.from_larger_genus", name=name, genus=genus_name, group=group)
            found = self._renamed(name, genera[0], bearers)
            return Found(found.value if found else Taxon.unlisted(name, genera[0]), note)
        if len(genera) > 1:
            choices = tuple(f"{name} ({telling_group(genus, genera)})" for genus in genera)
            return Unresolved(name, Text("names.which_genus", genus=genus_name), choices, ambiguous=True)
        if genera and genera[0].name == genus_name:
            parent, key = genera[0], "names.unlisted.from_genus"
        elif genera:
            parent, key = genera[0], "names.unlisted.from_relatives"
        elif hints:
            parent, key = hints[-1], "names.unlisted.from_group"
        else:
            return None
        return Found(Taxon.unlisted(name, parent), Text(key, name=name, group=parent.name))

    def _renamed(self, name: str, genus: Taxon, bearers: Sequence[int]) -> Found[Taxon] | None:
        """Among the `bearers` of the epithet, this species in another gender or in a related genus."""
        family = genus.ranked.get("family", genus)
        relatives = [self.taxonomy.get(number) for number in bearers if family.id <= number <= family.last]
        if "genus" in genus.rank and len(congeners := list(filter(genus.holds, relatives))) == 1:
            return read_as(name, congeners[0])
        by_chance = len(bearers) * family.species / self.taxonomy.root.species
        if len(relatives) != 1 or by_chance > POSSIBLE_SYNONYM:
            return None
        (other,) = relatives
        # Either way the species stays unlisted, and so is calibrated with other such guesses.
        well_listed = self.taxonomy.count_common_names(family) >= WELL_LISTED * family.species
        if (by_chance < LIKELY_SYNONYM and well_listed) or (" x " in name and " x " in other.name):
            note = Text("names.same_epithet", name=name, taken_as=other.name)
            return Found(Taxon.unlisted(other.name, other.parent or genus, other), note)
        note = Text("names.unlisted.from_possible_synonym", name=name, group=genus.name, synonym=other.name)
        return Found(Taxon.unlisted(name, genus, other), note) if other.lead else None

    def _misspelled(self, name: str, genus: Taxon) -> Resolved | None:
        """The species one typo away. An epithet that some species bears may be meant, so is never tried."""
        if len(name.split()[-1]) < SHORTEST_CORRECTED or "genus" not in genus.rank:
            return None
        near = process.extract(name, self.taxonomy.species_names(genus), scorer=OSA.distance, score_cutoff=1)
        taxa = [self.taxonomy.get(number) for _, _, number in near]
        return read_as(name, taxa[0]) if len(taxa) == 1 else which(name, taxa) if taxa else None
