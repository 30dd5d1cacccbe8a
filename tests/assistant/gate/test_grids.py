"""Lists, maps and briefs gate each pair as a single question is gated."""

import csv
import json
from dataclasses import replace

import pytest

from assistant.assessment import Assessment, Brief, BriefPart, Member, RangeMap, Section, SpeciesList
from assistant.claims import Aspect, BriefClaim, Filters, ListClaim, MapClaim
from assistant.gate import gate
from assistant.settings import Settings
from retrieval.resolution import Found
from tests.made_up import predicted, word
from ui.exports.files import export
from ui.render import maps
from ui.render.cards import card
from ui.render.terminal import describe
from ui.web.attachments import attachment
from ui.web.downloads import CardState

LION, LEOPARD, TIGER = "Panthera leo", "Panthera pardus", "Panthera tigris"


@pytest.fixture
def pair(taxon, place):
    return lambda name, where, chance, **more: predicted(
        taxon(name), place(where), chance, on_grid=True, **more
    )


@pytest.fixture
def listing(taxon, place):
    def of(*members, **filters):
        claim = ListClaim(Found(taxon("Panthera")), Found(place("Kenya")), filters=Filters(**filters))
        cells = tuple(Member(claim=here.claim, here=here, elsewhere=tuple(rest)) for here, *rest in members)
        return SpeciesList(claim=claim, cells=cells)

    return of


def rows_of(verdict):
    return list(csv.DictReader(export(verdict, "csv", Settings()).decode().splitlines()))


def test_a_member_that_must_be_absent_elsewhere_has_a_lower_bound_of_both(listing, pair, place):
    chances = {LION: (0.95, 0.05), LEOPARD: (0.85, 0.15), TIGER: (0.99, 0.9)}
    members = [
        (pair(name, "Kenya", here), pair(name, "Chad", there)) for name, (here, there) in chances.items()
    ]
    verdict = gate(listing(*members, not_in=(Found(place("Chad")),)), 0.8)
    assert [(cell.claim.taxon.name, cell.confidence) for cell in verdict.cells] == [(LION, 0.9)]
    assert verdict.as_record()["withheld_taxa"] == [LEOPARD] and "Kenya but not in Chad" in verdict.message


def test_a_list_names_what_it_withheld_but_not_which_way_it_leaned(listing, pair):
    def shown(lion, tiger):
        whole = listing(
            [pair(LION, "Kenya", lion)], [pair(LEOPARD, "Kenya", 0.9)], [pair(TIGER, "Kenya", tiger)]
        )
        verdict = gate(whole, 0.8)
        assert "/list-panthera.csv" in attachment(verdict, CardState(whole), False)
        return json.dumps(verdict.as_record()), card(verdict, True), describe(verdict), rows_of(verdict)

    *texts, rows = one_way = shown(0.75, 0.4)
    assert one_way == shown(0.25, 0.65) and all("tigris" in text or "tiger" in text for text in texts)
    assert {row["taxon"]: row["present"] for row in rows} == {LEOPARD: "true", LION: "", TIGER: ""}


def test_a_species_that_was_picked_for_being_likely_is_counted_but_not_named(listing, pair):
    verdict = gate(replace(listing([pair(TIGER, "Kenya", 0.7)]), is_shortlist=True), 0.8)
    assert verdict.withheld == 1 and "tigris" not in json.dumps(verdict.as_record())


def test_an_invader_is_listed_by_a_sources_word(listing, pair, place):
    asked = {"aspect": Aspect.INVASIVE, "introduced_only": True}
    invasive = (word("invasive", place("Kenya")),)
    members = [
        [pair(LION, "Kenya", 0.9, words=invasive, **asked)],
        [pair(TIGER, "Kenya", 0.6, words=invasive, **asked)],
    ]
    verdict = gate(listing(*members, [pair(LEOPARD, "Kenya", 0.99, **asked)], invasive=True), 0.8)
    assert [(cell.claim.taxon.name, cell.confidence) for cell in verdict.cells] == [
        (LION, 0.9),
        (TIGER, None),
    ]
    assert card(verdict, True).count("as invasive in Kenya") == 2 and verdict.confidence == 0.9


def test_the_users_checklist_decides_in_a_list_and_its_name_is_no_formula(listing, pair, place):
    there, not_there = ((word(status, place("Kenya"), "=x.csv"),) for status in ("present", "absent"))
    verdict = gate(
        listing([pair(TIGER, "Kenya", 0.4, words=there)], [pair(LION, "Kenya", 0.99, words=not_there)]), 0.8
    )
    (row,) = rows_of(verdict)
    assert (row["taxon"], row["confidence"], row["basis"], row["sources"][:3]) == (
        TIGER,
        "",
        "checklist",
        "'=x",
    )
    assert "other evidence, on the lion" in describe(verdict) and "=x.csv" in card(verdict, True)


@pytest.fixture
def mapped(pair, taxon, place):
    def of(counties, state, threshold, **first):
        claim = MapClaim(Found(taxon(LION)), Found(place("Delaware")))
        codes = ("US-10001", "US-10003", "US-10005")
        cells = tuple(
            pair(LION, code, p, **(first if code == codes[0] else {}))
            for code, p in zip(codes, counties, strict=True)
        )
        coarser = ((pair(LION, "Delaware", state),),)
        return gate(
            RangeMap(claim=claim, cells=cells, caption=Assessment(claim=claim), coarser=coarser), threshold
        )

    return of


@pytest.mark.parametrize(
    ("counties", "state", "threshold", "drawn", "why"),
    [
        ((0.7, 0.6, 0.1), 0.95, 0.65, [True, None, False], None),
        ((0.7, 0.6, 0.1), 0.95, 0.8, [True], "so this map is by state"),
        ((0.7, 0.6, 0.1), 0.95, 0.99, [None] * 3, "not 99% sure of it in any one county"),
        ((0.4, 0.4, 0.4), 0.1, 0.8, [False], "so this map is by state"),
        ((0.1, 0.1, 0.1), 0.9, 0.8, [False] * 3, "ruled it out of every county"),
    ],
)
def test_a_map_with_nothing_to_show_says_why_and_falls_back(mapped, counties, state, threshold, drawn, why):
    verdict = mapped(counties, state, threshold)
    assert [cell.present for cell in verdict.cells] == drawn and len(verdict.notes) == bool(why)
    assert not why or all(why in shown for shown in (maps.svg(verdict), card(verdict, True)))


def test_the_users_checklist_colours_a_map(mapped, place):
    verdict = mapped((0.3, 0.3, 0.3), 0.5, 0.8, words=(word("introduced", place("US-10001"), "x.csv"),))
    first = rows_of(verdict)[0]
    assert (first["present"], first["confidence"], first["origin"]) == ("true", "", "introduced")
    assert list(first)[-3:] == ["sources", "origin", "basis"]
    assert f'fill="{maps.colour(True, 1)}"><title>Kent County, Delaware: Present, by x.csv' in maps.svg(
        verdict
    )


def test_presence_is_darker_than_all_else_so_that_it_stands_out_without_colour():
    def lightness(present, confidence):
        red, green, blue = bytes.fromhex(maps.colour(present, confidence)[1:])
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    others = [lightness(None, None), lightness(False, 0.5), lightness(False, 1)]
    assert lightness(True, 0.99) < lightness(True, 0.8) < lightness(True, 0.5) < min(others) - 20


def test_a_brief_cites_the_users_checklist_and_counts_its_word_apart(pair, taxon, place):
    own = pair(TIGER, "Kenya", 0.4, words=(word("introduced", place("Kenya"), "x.csv"),))
    parts = tuple(BriefPart(Section.OCCURRENCE, one) for one in (own, pair(LION, "Kenya", 0.99, native=0.9)))
    verdict = gate(Brief(claim=BriefClaim(None, Found(place("Kenya"))), parts=parts), 0.8)
    stated = [
        (row["confidence"], row["sources"]) for row in rows_of(verdict) if row["section"] == "Occurrence"
    ]
    assert [figure for figure, _ in stated] == ["", "0.99", "0.9"] and stated[0][1] == "x.csv"
    page = export(verdict, "html", Settings()).decode()
    assert "According to x.csv" in page and "makes 2 statements" in page and "wrong is 0.11" in page
