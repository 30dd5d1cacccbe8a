"""Placing a Latin name that the taxonomy lacks: as a slip, as a synonym, or among its relatives."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from retrieval.resolution import Found, Unresolved
from retrieval.taxa.choices import Resolved, landmark, read_as, which
from retrieval.taxa.spelling import epithet_stem
from retrieval.taxa.taxonomy import UNLISTED, Taxon, Taxonomy

LATIN_EPITHET = re.compile(r"[a-z-]{2,}(?:[aeiou]|[aeiuon]s|um|on|[aeo]r|x|ps|en|ys|ul|il)")
POSSIBLE_SYNONYM, LIKELY_SYNONYM = 0.25, 0.03
"""Limits on how often chance alone would put a second species with the same epithet in the family."""
WELL_LISTED = 0.6
"""In a family with this share of common names, an unlisted name is seldom an unlisted species."""
SHORTEST_CORRECTED = 6
DOMINANT_GENUS = 4
"""Of two genera of one name, an unlisted species is put in one that has this many times the species."""
GENERA_FILE = Path(__file__).with_name("genera.txt")


@cache
def unlisted_genera() -> dict[str, tuple[str, int]]:
    """The name and NCBI number of the group that holds each."""
    _heading, *lines = GENERA_FILE.read_text(encoding="utf-8").splitlines()
    return {genus: (group, int(ncbi)) for genus, group, ncbi in map(str.split, lines)}


class UnlistedNames:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy

    def _holding(self, genus: str) -> list[Taxon]:
        group, ncbi = unlisted_genera().get(genus, ("", 0))
        return [taxon for taxon in self.taxonomy.scientific(group) if taxon.ncbi == ncbi]

    def genus(self, name: str) -> Resolved | None:
        for group in self._holding(name):
            note = f"My taxonomy does not list the genus {name}, so I judged it from {group.name}."
            return Found(Taxon(UNLISTED, UNLISTED, name, "genus", group), note)
        return None

    def species(self, name: str, hints: Sequence[Taxon]) -> Resolved | None:
        genus_name, *_, epithet = name.split()
        genera = [taxon for taxon in self.taxonomy.scientific(genus_name) if taxon.rank == "genus"]
        genera = genera or [
            taxon for taxon in self.taxonomy.scientific(genus_name) if taxon.rank == "subgenus"
        ]
        genera = genera or [g for g in self._holding(genus_name) if not hints or g.rank == "genus"]
        for hint in hints:
            genera = [genus for genus in genera if hint.holds(genus)] or genera
        genera.sort(key=lambda genus: -genus.species)
        namesakes = self.taxonomy.with_epithet(epithet_stem(epithet))
        if not namesakes and not LATIN_EPITHET.fullmatch(epithet):
            return next(filter(None, (self._misspelled(name, genus) for genus in genera)), None)
        for genus in genera:
            found = self._renamed(name, genus, namesakes) if namesakes else self._misspelled(name, genus)
            if isinstance(found, Found) and (found.value.id != UNLISTED or len(genera) == 1):
                return found
        if len(genera) > 1 and genera[0].species >= DOMINANT_GENUS * genera[1].species:
            larger = f"the larger genus called {genus_name}, in {landmark(genera[0], genera)}"
            found = self._renamed(name, genera[0], namesakes)
            taxon = found.value if isinstance(found, Found) else Taxon.unlisted(name, genera[0])
            return Found(taxon, f"My taxonomy does not list {name}, so I judged it from {larger}.")
        if len(genera) > 1:
            choices = tuple(f"{name} ({landmark(genus, genera)})" for genus in genera)
            return Unresolved(
                name, f"More than one genus is called {genus_name}. Which do you mean?", choices, True
            )
        if genera:
            parent, source = genera[0], "genus" if genera[0].name == genus_name else "relatives"
        elif hints:
            parent, source = hints[-1], "group"
        else:
            return None
        note = f"My taxonomy does not list {name}, so I judged it from its {source}, {parent.name}."
        return Found(Taxon.unlisted(name, parent), note)

    def _renamed(self, name: str, genus: Taxon, namesakes: Sequence[int]) -> Resolved | None:
        """The same epithet in another gender, or under another genus of the family."""
        family = genus.ranked.get("family", genus)
        kin = [self.taxonomy.get(number) for number in namesakes if family.id <= number <= family.last]
        if "genus" in genus.rank and len(congeners := list(filter(genus.holds, kin))) == 1:
            return read_as(name, congeners[0])
        by_chance = len(namesakes) * family.species / self.taxonomy.root.species
        if len(kin) != 1 or by_chance > POSSIBLE_SYNONYM:
            return None
        (other,) = kin
        # Either way the species stays unlisted, and so is calibrated with other such guesses.
        well_listed = self.taxonomy.common_named(family) >= WELL_LISTED * family.species
        if (by_chance < LIKELY_SYNONYM and well_listed) or (" x " in name and " x " in other.name):
            note = f"I read “{name}” as {other.name}, which has the same epithet and family."
            return Found(Taxon.unlisted(other.name, other.parent or genus, other), note)
        note = (
            f"My taxonomy does not list {name}, so I judged it from its relatives in {genus.name}, "
            f"and from {other.name}, which may be the same species."
        )
        return Found(Taxon.unlisted(name, genus, other), note) if other.lead else None

    def _misspelled(self, name: str, genus: Taxon) -> Resolved | None:
        """A slip of one letter. It is tried only on epithets that no species bears, which may be real."""
        if len(name.split()[-1]) < SHORTEST_CORRECTED:
            return None
        species = self.taxonomy.species_names(genus) if "genus" in genus.rank else {}
        near = process.extract(name, species, scorer=OSA.distance, score_cutoff=1)
        taxa = [self.taxonomy.get(number) for _, _, number in near]
        return None if not taxa else read_as(name, taxa[0]) if len(taxa) == 1 else which(name, taxa)
