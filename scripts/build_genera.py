"""Write retrieval/taxa/genera.txt: where the genera that NCBI lacks belong, going by their species' epithets.

python -m scripts.build_genera DATA
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from assistant.settings import Settings
from measures.training.pairs import tables
from retrieval.library import open_library
from retrieval.taxa.spelling import epithet_stem
from retrieval.taxa.taxonomy import Taxon, Taxonomy
from retrieval.taxa.unlisted import GENERA_FILE

SOURCE_SHARE, EXPECTED_BY_CHANCE = 0.97, 0.01
HEADING = "# Genera that NCBI lacks, each with a group that holds it. From scripts/build_genera.py."


def holder(epithets: set[str], clade: Taxon, taxonomy: Taxonomy) -> Taxon:
    """The genus or family in which more of the epithets turn up than chance would put there."""
    bearers = [
        [taxonomy.get(n) for n in taxonomy.with_epithet(epithet_stem(epithet)) if clade.id <= n <= clade.last]
        for epithet in sorted(epithets)
    ]
    for rank in ("genus", "family"):
        votes = Counter(g for some in bearers for g in dict.fromkeys(t.ranked.get(rank) for t in some) if g)
        for group, count in votes.most_common(1):
            expected = sum(map(len, bearers)) * group.species / clade.species
            by_chance = (expected / count) ** count * len(votes)
            if count >= max(2, len(epithets) / 4) and by_chance < EXPECTED_BY_CHANCE:
                return group
    return clade


def common_group(taxa: Sequence[Taxon]) -> Taxon:
    """The smallest group that holds nearly all the taxa."""
    members = Counter(group for taxon in taxa for group in taxon.ancestry())
    return max((g for g, n in members.items() if n >= SOURCE_SHARE * len(taxa)), key=lambda group: group.id)


def main(data: Path) -> None:
    taxonomy = open_library(Settings().data_dir).taxonomy
    placed: dict[str, Taxon] = {}
    for _, rows in tables(data / "checklists"):
        epithets = defaultdict(set)
        for genus, *_, epithet in (row["species"].split() for row in rows):
            epithets[genus].add(epithet)
        known = {genus: taxonomy.scientific(genus) for genus in epithets}
        clade = common_group([taxa[0] for taxa in known.values() if len(taxa) == 1])
        for genus in (genus for genus in epithets if not known[genus] and genus not in placed):
            placed[genus] = holder(epithets[genus], clade, taxonomy)
    lines = [f"{genus} {group.name} {group.ncbi}" for genus, group in sorted(placed.items())]
    GENERA_FILE.write_text("\n".join([HEADING, *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
