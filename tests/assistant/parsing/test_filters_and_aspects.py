"""Filters, origins and records are read where they are all that is asked, and are never dropped."""

import pytest

from assistant.claims import Aspect, Filters, Kind, ListClaim, OccurrenceClaim, OpenClaim, RecordsClaim
from assistant.parsing.parser import context_after, parse

ENDANGERED, THREATENED = ("CR", "EN"), ("CR", "EN", "VU")


@pytest.fixture
def read(library):
    def last(conversation):
        *history, message = conversation.split(" / ")
        (claim,) = parse(message, context_after(history, library), library)
        return claim

    return last


@pytest.mark.parametrize(
    ("conversation", "asked"),
    [
        ("Are cane toads an invasive species in Fiji?", Aspect.INVASIVE),
        ("Is the cane toad invasive in Australia? / what about Fiji?", Aspect.INVASIVE),
        ("Do cane toads live in Fiji? / Is it invasive?", Aspect.INVASIVE),
        ("Is the cane toad invasive in Australia? / Does it live in Fiji?", Aspect.PRESENCE),
        ("Was the red fox introduced to Fiji?", "introduced"),
        ("Is the house sparrow non-native in Fiji?", "introduced"),
        ("Is the dingo introduced or native in Fiji?", Aspect.ORIGIN),
        ("Has the wolf died out in Fiji?", Aspect.EXTINCT),
        ("Did wolves use to live in Fiji?", Aspect.FORMER),
        ("Were there ever bears in Fiji?", Aspect.FORMER),
        ("Do wolves still live in Fiji?", Aspect.PRESENCE),
    ],
)
def test_origin_and_history(read, conversation, asked):
    claim = read(conversation)
    assert (type(claim), claim.place.code, claim.native_only) == (OccurrenceClaim, "FJ", False)
    assert ("introduced" if claim.introduced_only else claim.aspect) == asked


@pytest.mark.parametrize(
    "conversation",
    [
        "When was the red fox introduced to Australia?",
        "Why is kudzu invasive in Alabama?",
        "Is bamboo used to build houses in China?",
        "Do lions live in Kenya? / Are they extinct?",
        "How many lions are there in Kenya?",
        "How many records of lions in Kenya since 2010?",
        "Are frogs endangered in Peru?",
        "What is the largest endemic bird in Cuba?",
        "Do koalas live in Australia? / Do they live in trees in Queensland?",
    ],
)
def test_a_question_that_asks_more_stays_open(read, conversation):
    assert type(read(conversation)) is OpenClaim


@pytest.mark.parametrize(
    ("conversation", "group", "filters"),
    [
        ("Which birds are endemic to Cuba?", "Aves", Filters(endemic=True)),
        ("Which birds are found only in Cuba?", "Aves", Filters(endemic=True)),
        ("List the critically endangered mammals of Cuba", "Mammalia", Filters(categories=("CR",))),
        ("Are there any endangered frogs in Cuba?", "Anura", Filters(categories=ENDANGERED)),
        ("Which birds are endangered or vulnerable in Cuba?", "Aves", Filters(categories=THREATENED)),
        ("near threatened and data deficient bats of Cuba", "Chiroptera", Filters(categories=("NT", "DD"))),
        (
            "Which threatened endemic birds live in Cuba?",
            "Aves",
            Filters(endemic=True, categories=THREATENED),
        ),
        ("Which of the owls in Cuba are of least concern?", "Strigiformes", Filters(categories=("LC",))),
        ("Which birds are not native to Cuba?", "Aves", Filters(introduced=True)),
        ("Which native trees grow in Cuba?", "Tracheophyta", Filters(native=True)),
        ("Which native and introduced frogs live in Cuba?", "Anura", Filters()),
        ("Tell me about invasive species in Cuba", None, Filters(invasive=True)),
        ("Brief on invasive species in Cuba", None, Filters(invasive=True)),
        ("Brief on endangered birds in Cuba", "Aves", Filters(categories=ENDANGERED)),
        ("Which endemic owls live in Peru? / and in Cuba?", "Strigiformes", Filters(endemic=True)),
        (
            "Which native owls live in Cuba? / which of these are endangered?",
            "Strigiformes",
            Filters(native=True, categories=ENDANGERED),
        ),
    ],
)
def test_filters(read, conversation, group, filters):
    claim = read(conversation)
    assert claim.kind is (Kind.BRIEF if conversation.startswith("Brief") else Kind.LIST)
    assert (claim.taxon and claim.taxon.name, claim.place.code, claim.filters) == (group, "CU", filters)


@pytest.mark.parametrize(
    ("conversation", "excluded"),
    [
        ("Which owls are in Spain but not in France or Portugal?", ["FR", "PT"]),
        ("owls in Spain but not France", ["FR"]),
        ("Which owls that live in Spain don't live in France?", ["FR"]),
        ("Which owls live in Spain but not in Georgia? / the country", ["GE"]),
    ],
)
def test_excluded_places(read, conversation, excluded):
    claim = read(conversation)
    assert (type(claim), claim.place.code) == (ListClaim, "ES")
    assert [place.code for place in claim.filters.excluded] == excluded


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("Which birds are not endangered in Cuba?", "not endangered"),
        ("What are the most endangered birds in Cuba?", "most endangered"),
        ("Which birds are endemic or threatened in Cuba?", "threatened"),
        ("Which birds are extinct in Cuba?", "extinct"),
    ],
)
def test_a_filter_that_is_not_understood_is_named(read, message, named):
    assert named in str(read(message).unresolved.question)


@pytest.mark.parametrize(
    ("conversation", "code", "latest"),
    [
        ("How many times has the lion been recorded in Kenya?", "KE", False),
        ("Do lions live in Kenya? / How many records?", "KE", False),
        ("Do lions live in Kenya? / How many records of lions are there?", None, False),
        ("When was the last time a lion was seen in Kenya? / what about Chad?", "TD", True),
        ("What is the most recent record of Panthera leo?", None, True),
    ],
)
def test_records(read, conversation, code, latest):
    claim = read(conversation)
    assert (type(claim), claim.taxon.name) == (RecordsClaim, "Panthera leo")
    assert (claim.place and claim.place.code, claim.latest) == (code, latest)
