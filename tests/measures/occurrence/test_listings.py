"""What a checklist's entries, and its silence, amount to for a place."""

import numpy as np
import pytest

from measures.occurrence.listings import STATED, ListedRange
from measures.occurrence.origin import both
from measures.training.masking import masked, measure_completeness
from measures.training.pairs import EVERYDAY, INVASIONS, Pair
from retrieval.evidence import ChecklistEntry, OccurrenceStatus, Origin
from retrieval.sources.registry import SourceResults


@pytest.fixture
def entries(library):
    def read(text):
        origin, places = Origin("list", "", ""), library.gazetteer.by_code
        pairs = (word.partition(":")[::2] for word in text.split())
        return [
            ChecklistEntry(places[code], OccurrenceStatus(status or "present"), origin)
            for code, status in pairs
        ]

    return read


@pytest.mark.parametrize(
    ("listed", "completeness", "asked", "expected"),
    [
        ("ES", 0.9, "Spain", {"present": 1}),
        ("ES", 0.9, "France", {"silence": 0.9}),
        ("ES", 0.1, "France", {}),
        ("ES", 0.9, "Bavaria", {"silence": 0.9}),
        ("ES", 0.9, "Europe", {"present": 1, "in_container": 1}),
        ("ES", 0.9, "Borneo", {"silence": 0.9}),
        ("ID", 0.9, "Borneo", {"in_container": 1}),
        ("US", 0.9, "Ohio", {"in_container": 1}),
        ("US-VT:native", 0.9, "Ohio", {"silence": 0.9, "in_container": 1}),
        ("US-VT:native", 0.9, "USA", {"present": 1, "native": 1}),
        ("US-VT:former", 0, "USA", {}),
        ("US:former", 0, "Ohio", {"absent": 1}),
        ("US:former US-VT", 0, "USA", {"present": 1}),
        ("ES FR:uncertain", 0.9, "France", {"uncertain": 1}),
        ("AU:invasive", 0.1, "Australia", {"introduced": 1}),
    ],
)
def test_what_a_list_says_of_a_place(entries, place, listed, completeness, asked, expected):
    (whole := ListedRange()).add(entries(listed), completeness)
    assert {
        name: value for name, value in zip(STATED, whole.stated(place(asked)), strict=True) if value
    } == expected


@pytest.fixture
def results(entries, taxon):
    found = SourceResults()
    found.listings[taxon("Lynx lynx")] = {
        "pack:mammals": entries("SE NO FI"),
        "pack:introduced": entries("FR:introduced CH:introduced"),
    }
    return found


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("mammals", "CH"),
        (INVASIONS, "SE NO FI"),
        ("iucn-countries", "SE NO FI CH"),
        (EVERYDAY, "SE NO FI FR CH"),
    ],
)
def test_a_label_never_sees_the_pack_that_it_came_from(results, taxon, place, source, seen):
    lynx = taxon("Lynx lynx")
    lists = masked(results, [Pair(lynx, place("France"), True, source)], kept=1).listings[lynx]
    assert [entry.place.code for some in lists.values() for entry in some] == seen.split()


def test_completeness_is_measured_only_on_other_sets(results, taxon, place):
    def measured(source):
        pairs = [Pair(taxon("Lynx lynx"), place(name), True, source) for name in ("SE", "NO", "FI", "PL")]
        return measure_completeness(pairs * 500, results)

    assert measured("iucn-countries") == {
        "pack:introduced": 0,
        "pack:mammals": pytest.approx(0.74, abs=0.005),
    }
    assert "pack:mammals" not in measured("mammals")


def test_two_undecided_halves_make_no_confident_denial():
    assert both(np.array([0.01, 3, 3]), np.array([0.01, -2, 3])) == pytest.approx([0, -2, 2.28], abs=0.01)
