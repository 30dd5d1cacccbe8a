"""What the packs add, and the promise with each source off: python -m benchmarks.checklists DATA

Every pack must be installed in the data folder that SUREFINCH_DATA_DIR names, or in the usual one. A pack is
switched off for the labels that came from it.
"""

import os
import random
import sys
from collections.abc import Sequence
from dataclasses import astuple
from itertools import compress
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.assessment import Prediction
from assistant.claims import OccurrenceClaim
from assistant.settings import DEFAULT_THRESHOLD, Settings
from benchmarks.labelled import DRAWN_FROM, benchmarks, pooled, read_rows, score
from benchmarks.tables import AT_DEFAULT, header, line, promise, score_table
from measures.arrays import Mask
from measures.metrics import Scores
from measures.occurrence.profile import species_key
from measures.training.masking import INTRODUCED_PACK, SPOILED
from measures.training.pack_labels import NATIVE_LISTS, pack_checklists
from measures.training.pairs import INVASIONS, Pair, held_out_species
from retrieval.resolution import Found
from retrieval.sources import NOTES, PACKS
from retrieval.sources.packs.catalogue import CATALOGUE
from retrieval.tables.table import Row
from retrieval.taxa.taxonomy import Taxon

MAIN = ("iucn-countries", "birds", "sharks", "screening")
INVASIONS_SCORED = 1_000


def agent_without(*off: str) -> Agent:
    data_dir = Path(os.environ.get("SUREFINCH_DATA_DIR") or Settings().data_dir)
    return Agent(Settings(threshold=0, quick=True, offline=True, data_dir=data_dir, without=off))


def spoiled_by(name: str) -> list[str]:
    """The packs that a benchmark's labels came from."""
    return [key.removeprefix("pack:") for key, sets in SPOILED.items() if DRAWN_FROM.get(name, name) in sets]


def fair_score(name: str, rows: Sequence[Row], *off: str) -> Scores:
    return score(name, rows, agent_without(*off, *spoiled_by(name)))


def some(scores: Scores, rows: Mask) -> Scores:
    return Scores(*(values[rows] for values in astuple(scores)))


def taxa_of(rows: Sequence[Row], agent: Agent) -> list[Taxon | None]:
    found = (agent.library.taxa.known(row.given["species"]) for row in rows)
    return [each.value if isinstance(each, Found) else None for each in found]


def predictions(pairs: Sequence[Pair], agent: Agent) -> list[Prediction]:
    assessed = agent.assess([OccurrenceClaim(Found(pair.taxon), Found(pair.place)) for pair in pairs])
    return [each for each in assessed if isinstance(each, Prediction)]


def main(data: Path) -> None:
    tables = benchmarks(data) | {"screening": read_rows(data / "enquiries" / "screening.csv")}
    agent, world = agent_without(), tables.pop("world-maps")
    report = score_table("Benchmark", "Rows", *AT_DEFAULT, "Accuracy", "Answered at 95% precision")
    runs = {label: {n: fair_score(n, rows, *off) for n, rows in tables.items()} for label, off in (
        ("packs", ()), ("no packs", (PACKS,)), ("no packs or notes", (PACKS, NOTES)))}  # fmt: skip
    for name in tables:
        report(f"{name}, packs", runs["packs"][name])
    for label in list(runs)[1:]:
        for name in (*MAIN, "familiar"):
            report(f"{name}, {label}", runs[label][name])

    taxa = [taxon for rows in tables.values() for taxon in taxa_of(rows, agent_without())]
    (introduced,) = (pack for pack in agent.sources.packs() if pack.key == INTRODUCED_PACK)
    strata = {
        "all": np.ones(len(taxa), bool),
        "well-known species": np.array(
            [bool(t and agent.occurrence.features.summary(t).well_known) for t in taxa]
        ),
        "introduced species": np.array([bool(t and not t.is_group and introduced.has(t)) for t in taxa]),
    }
    print()
    report = score_table("Run", "Rows", *AT_DEFAULT, "Accuracy")
    for label, results in runs.items():
        for stratum, rows in strata.items():
            report(f"{stratum}, {label}", some(pooled([*results.values()]), rows))
    for off in (*CATALOGUE, NOTES):
        report(f"the four, without {off}", pooled([fair_score(name, tables[name], off) for name in MAIN]))

    print()
    header("World maps of birds", "Presences", "Shown at 0.8", "Promise", "Tightest case")
    is_bird = [bool(t and "Aves" in (g.name for g in t.ancestry())) for t in taxa_of(world, agent_without())]
    for label, switched_off in (("packs", ()), ("no packs", (PACKS,))):
        maps = fair_score("world-maps", list(compress(world, is_bird)), *switched_off)
        shown = (maps.predicted & (maps.confidence >= DEFAULT_THRESHOLD))[maps.present]
        line(label, len(shown), f"{shown.mean():.0%}", promise(maps))

    held_out = held_out_species(data, agent_without().library)
    lists = [c for c in pack_checklists(introduced, INVASIONS, ()) if species_key(c.taxon) in held_out]
    listed = [
        Pair(c.taxon, p, True, INVASIONS) for c in lists for p in sorted(c.present, key=lambda p: p.index)
    ]
    invasions = random.Random(0).sample(listed, INVASIONS_SCORED)
    natives = [
        Pair(taxon, place, True, name)
        for name in sorted(set(NATIVE_LISTS) - {"familiar", "groups", "amphibians", "mammals"})
        for row, taxon in zip(tables[name], taxa_of(tables[name], agent), strict=True)
        if taxon
        and row.given["present"] == "1"
        and (place := agent.library.gazetteer.by_code.get(row.given["place_code"]))
        if all(entry.place != place for entry in introduced.checklist(taxon))
    ]
    print()
    header("At 0.8", "Pairs", "“Yes”", "“No”", "“Native”", "“Introduced”")
    for label, pairs, without in (
        ("listed invasions, no packs", invasions, (PACKS,)),
        ("listed invasions, no packs or notes", invasions, (PACKS, NOTES)),
        ("listed invasions, the other packs", invasions, ("introduced",)),
        ("native presences, no packs", natives, (PACKS,)),
        ("native presences, packs", natives, ()),
    ):
        found = predictions(pairs, agent_without(*without))
        chances = [
            (p.confidence * p.present, p.confidence * (not p.present), p.native, p.introduced) for p in found
        ]
        line(
            label,
            f"{len(found):,}",
            *(f"{share:.1%}" for share in (np.array(chances) >= DEFAULT_THRESHOLD).mean(axis=0)),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
