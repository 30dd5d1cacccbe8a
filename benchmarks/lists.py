"""The promise on lists of whole genera: python -m benchmarks.lists DATA

Only members that no fitting or calibration step has seen are scored. Each genus is paired with a place drawn
at random from those where the checklist has any of its species.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

from assistant.claims import ListClaim
from assistant.gate import gate
from benchmarks.tables import header, line
from benchmarks.unseen import agent_without_calibration_species
from measures.training.grids import is_reserved
from measures.training.pairs import Checklist, read_checklists
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import UNLISTED, Taxon

SIZES, FEWEST_SCORED = (50, 600), 2


def main(data: Path) -> None:
    agent, chance = agent_without_calibration_species(data), random.Random(0)
    genera: dict[tuple[str, Taxon], list[Checklist]] = defaultdict(list)
    for checklist in read_checklists(data, agent.library):
        if genus := checklist.taxon.ranked.get("genus"):
            genera[checklist.source, genus].append(checklist)
    drawn = []
    for (_, genus), lists in genera.items():
        unseen = {c.taxon: c for c in lists if c.taxon.id != UNLISTED and is_reserved(c.taxon)}
        places = sorted((place for checklist in lists for place in checklist.present), key=lambda p: p.index)
        if len(unseen) >= FEWEST_SCORED:
            drawn += [(genus, place, unseen) for place in dict.fromkeys(chance.choices(places, k=3))]
    chance.shuffle(drawn)
    drawn = drawn[: max(SIZES)]
    lists_of = agent.assess([ListClaim(Found(genus), Found(place)) for genus, place, _ in drawn])
    header("Lists", "Threshold", "Members scored", "Truly present", "Listed", "Of those, truly present")
    for size in SIZES:
        present = [place in c.present for _, place, unseen in drawn[:size] for c in unseen.values()]
        for threshold in (0.8, 0.9):
            listed = [
                place in unseen[taxon].present
                for (_, place, unseen), whole in zip(drawn[:size], lists_of, strict=False)
                for cell in gate(whole, threshold).cells
                if (taxon := cell.claim.taxon) and taxon in unseen and place not in unseen[taxon].uncertain
            ]
            right = f"{sum(listed)} ({sum(listed) / max(len(listed), 1):.0%})"
            line(len(drawn[:size]), threshold, len(present), sum(present), len(listed), right)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
