"""Seeded properties of the matchers, the reader, the weight of records and the parsers."""

import csv
import io
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.claims import Kind
from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from measures.occurrence.evidence_model import LONE_RECORD
from measures.occurrence.record_features import DIRECT
from retrieval.documents.passages import sentences
from retrieval.mention import Role
from retrieval.places.gazetteer import Level
from retrieval.ranges.grounding import traits
from retrieval.ranges.notes import notes
from retrieval.resolution import Found
from retrieval.tables import delimited

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)
RETYPINGS = (str, str.lower, str.upper, lambda text: f"  {text.replace(' ', '  ')} ")


def test_a_listed_binomial_is_found_however_it_is_typed(library):
    names = library.taxonomy.species_names(library.taxonomy.largest("Tetrapoda"))
    for number in random.Random(0).sample(sorted(names), 150):
        for retyped in RETYPINGS:
            assert library.taxa.resolve(retyped(names[number])).value.id == number


def test_every_choice_that_is_offered_for_a_place_leads_to_it(library):
    places = [p for p in library.gazetteer.places if p.code and p.code[:2] in ("US", "CA", "MX", "AU", "BR")]
    places += [p for p in library.gazetteer.places if p.level is Level.COUNTRY]
    for place in random.Random(0).sample(places, 400):
        for retyped in RETYPINGS:
            assert library.places.resolve(retyped(place.code)) == Found(place)
        assert library.places.resolve(library.places.unambiguous(place)) == Found(place)


def test_a_pair_is_read_alike_in_any_wording(library):
    chance, names = random.Random(0), library.taxonomy.species_names(library.taxonomy.largest("Aves"))
    countries = [library.gazetteer.by_code[code] for code in ("KE", "NA", "TR", "NZ", "CL", "TD", "BA", "IN")]
    for name in chance.sample([name for name in names.values() if " x " not in name], 60):
        country = chance.choice(countries)
        for wording in (
            "Does {} live in {}?",
            "is {} found in {}",
            "{} in {}??",
            "Can I find {} in {}, please?",
        ):
            (claim,) = parse(wording.format(name, country.name), Context(), library)
            assert (claim.kind, claim.taxon.name, claim.place) == (Kind.OCCURRENCE, name, country)


@seeded
@given(st.text(max_size=40))
def test_any_text_gets_a_match_or_a_question(library, text):
    for found in (library.taxa.resolve(text), library.places.resolve(text)):
        assert isinstance(found, Found) or found.question


RANGE_WORDS = "found in not northern and , . ( ) Peru St. Lucia West Central Africa İ introduced to Sundaland"


@seeded
@given(st.lists(st.sampled_from(RANGE_WORDS.split()) | st.text(max_size=3), max_size=25))
def test_every_mention_points_at_a_sentence_of_its_text(library, words):
    text = " ".join(words)
    assert all(sentences(text)[mention.sentence] for mention in library.grounder.ground(text))


@seeded
@given(
    st.lists(st.lists(st.text('ab ,;"\t\n', max_size=5).map(str.strip), min_size=3, max_size=3), max_size=4),
    st.sampled_from(",;"),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    assert list(delimited.cells("t", iter(io.StringIO(text.getvalue(), newline="")), separator)) == rows


@seeded
@given(st.lists(st.tuples(st.text('ab ,"', max_size=5), st.sampled_from(["", '"'])), min_size=1, max_size=5))
def test_an_unquoted_download_keeps_every_row_and_column(cells):
    lines = [f"Bufo bufo\t{opening}{text}\tDE\n" for text, opening in cells]
    assert [(row[0], row[2:]) for row in delimited.cells("t", iter(lines), "\t")] == [
        ("Bufo bufo", ["DE"])
    ] * len(lines)


@pytest.mark.parametrize(
    ("group", "country", "level"), [("Andrena", "", Level.COUNTRY), ("Carabus", "US", Level.STATE)]
)
@pytest.mark.parametrize("effort", [np.nan, 1e5])
def test_more_records_never_lower_the_score(agent, library, taxon, group, country, level, effort):
    chance, size = random.Random(0), 200
    taxa = [
        library.taxonomy.get(n)
        for n in chance.choices([*library.taxonomy.species_names(taxon(group))], k=size)
    ]
    units = [p for p in library.gazetteer.places if p.level is level and (p.code or "").startswith(country)]
    places, pipeline = chance.choices(units, k=size), agent.occurrence

    def score(here):
        values = (here, 2_000, effort, effort * 50)
        counts = {f"records.{name}": np.full(size, float(n)) for name, n in zip(DIRECT, values, strict=True)}
        return pipeline.profiles.evidence.predict(taxa, places, pipeline.features, counts=counts).log_odds

    unknown, one, ten, many = map(score, (np.nan, 1, 10, 1000))
    assert (one <= ten + 1e-6).all() and (ten <= many + 1e-6).all()
    assert (one <= np.maximum(unknown, LONE_RECORD) + 1e-6).all()
    assert np.median(many - unknown) > 1
    assert (group, effort) == ("Andrena", 1e5) or (
        one >= unknown - 1e-6
    ).all()  # Strays were fitted for bees.


def test_every_range_note_is_of_a_known_taxon_and_is_grounded(library):
    for name, note in notes().items():
        number, index = library.taxa.resolve(name).value.id, library.range_index
        roles = {mention.role for mention in index.grounded(index.rows(number, number))}
        assert roles & {Role.NATIVE, Role.INTRODUCED}, note


@pytest.mark.parametrize(
    ("name", "extinct"),
    [
        ("Sarcophilus harrisii", False),
        ("Capra pyrenaica", False),
        ("Moho", True),
        ("Hydrodamalis gigas", True),
    ],
)
def test_only_the_taxon_itself_is_read_as_extinct(taxon, name, extinct):
    assert ("extinct" in traits(taxon(name).lead)) == extinct
