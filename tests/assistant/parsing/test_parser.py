import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.claims import Kind, ListClaim
from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from retrieval.errors import UnusableInputError


@pytest.fixture(scope="module")
def claims(library):
    def converse(*messages):
        context = Context()
        for message in messages:
            found = parse(message, context, library)
            context = context.after(found)
        return found

    return converse


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["Do sugar maples grow in Vermont?"], ["Acer saccharum@US-VT"]),
        (["DO RED FOXES LIVE IN NEW ZEALAND"], ["Vulpes vulpes@NZ"]),
        (["Do Red Foxes Live In New Zealand?"], ["Vulpes vulpes@NZ"]),
        (["any canada geese in norway?"], ["Branta canadensis@NO"]),
        (["Is the turkey found in Turkey?"], ["Meleagris@TR"]),
        (["Do jaguars live in Peru but not in Chile?"], ["Panthera onca@PE", "Panthera onca@CL"]),
        (["Are there guinea pigs in Guinea?"], ["Cavia porcellus@GN"]),
        (
            ["Do oak trees grow in Washington, Oregon and Idaho?"],
            ["Quercus@US-WA", "Quercus@US-OR", "Quercus@US-ID"],
        ),
        (["Are there moose in Maine and elk in Colorado?"], ["Alces alces@US-ME", "Cervus canadensis@US-CO"]),
        (["Do beavers live in St. Louis County, Minnesota?"], ["Castor@US-27137"]),
        (["Do tigers live in Trinidad and Tobago?"], ["Panthera tigris@TT"]),
        (["Does Quercus robur L. grow in Latvia?"], ["Quercus robur@LV"]),
        (["Does Perdita imaginata live in Nevada?"], ["Perdita imaginata@US-NV"]),
        (["Are there koalas in the US?"], ["Phascolarctos cinereus@US"]),
        (["Are there cheetahs in Nambia?", "Namibia"], ["Acinonyx jubatus@NA"]),
        (["I live in Ohio. Are there coyotes?"], ["Canis latrans@US-OH"]),
        (["Are there bison in North and South Dakota?"], ["Bison@US-ND", "Bison@US-SD"]),
        (["Are there bears?", "Romania"], ["Ursidae@RO"]),
        (["Are there tigers in Kenya?", "what about lions"], ["Panthera leo@KE"]),
        (["Are there tigers in Kenya?", "thanks", "and Nepal?"], ["Panthera tigris@NP"]),
        (["Are there bobcats in Georgia?", "the country"], ["Lynx rufus@GE"]),
        (["Are there bobcats in Georgia?", "Georgia, United States"], ["Lynx rufus@US-GA"]),
        (["Is Actias luna in Marion County?", "Texas"], ["Actias luna@US-48315"]),
        (["Are there black bears in Japan?", "the second one"], ["Ursus thibetanus@JP"]),
        (["Do koalas live in Punjab?", "the indian one"], ["Phascolarctos cinereus@IN-PB"]),
        (["I saw a bird in Ohio, could it be a scarlet tanager?"], ["Piranga olivacea@US-OH"]),
        (["Is the kea native to Fiji or was it introduced?"], ["Nestor notabilis@FJ"]),
    ],
)
def test_occurrence_claims(claims, messages, expected):
    found = claims(*messages)
    assert {claim.kind for claim in found} == {Kind.OCCURRENCE}
    assert [f"{claim.taxon.name}@{claim.place.code}" for claim in found] == expected


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Do bears hibernate in Florida?", Kind.OPEN),
        ("Do giant purple squirrels live in Peru?", Kind.OPEN),
        ("Do otters live in Lilliput?", Kind.CLARIFY),
        ("Do sea snakes live in Nepal?", Kind.CLARIFY),
        ("Are there desert elephants in Kenya?", Kind.OPEN),
        ("Is the red fox found in CA?", Kind.CLARIFY),
        ("Are wolves dangerous in Canada?", Kind.OPEN),
        ("Did mammoths live in Siberia?", Kind.OPEN),
        ("Is the Komodo dragon found outside Indonesia?", Kind.OPEN),
        ("Are there jaguars north of Mexico?", Kind.OPEN),
        ("Where do koalas live?", Kind.RANGE),
        ("Which owls live in Wales?", Kind.LIST),
        ("What is the weather in Paris?", Kind.OFF_TOPIC),
        ("Good morning!", Kind.OFF_TOPIC),
        ("¿Hay pumas en Chile?", Kind.OFF_TOPIC),
    ],
)
def test_other_questions_are_not_taken_for_occurrence(claims, message, kind):
    assert [claim.kind for claim in claims(message)] == [kind]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["why are foxes red"], [("Vulpes", "cause")]),
        (["What is the diet of the Northern Grasshopper Mouse?"], [("Onychomys leucogaster", "diet")]),
        (["Is Myotis findleyi nocturnal or diurnal?"], [("Myotis findleyi", "activity")]),
        (["How long is a cougar's tail?"], [("Puma concolor", "size")]),
        (["how tall do giraffes get"], [("Giraffa", "size")]),
        (
            ["Do oaks grow in Chad, and does silver birch", "is it endangered?"],
            [("Betula pendula", "status")],
        ),
        (["How many legs do ants have?"], [("Formicidae", "count")]),
        (["Who named the beetle Lucanus cervus?"], [("Lucanus cervus", "describer")]),
        (["What does T. truncatus weigh?", "Tursiops truncatus"], [("Tursiops truncatus", "mass")]),
        (["What do lions and tigers eat?"], [("Panthera leo", "diet"), ("Panthera tigris", "diet")]),
        (["what do elephnts eat"], [("Elephantidae", "diet")]),
        (["Do wolves live in packs?"], [("Canis lupus", "")]),
        (["What is the smallest owl?"], [(None, "")]),
        (["The okapi lives in Congo. What does it eat?"], [("Okapia johnstoni", "diet")]),
        (["This bird cannot fly. It lives in Africa. What is it?"], [(None, "")]),
        (["What do koalas eat?", "and emus?"], [("Dromaius novaehollandiae", "diet")]),
        (["What do koalas eat?", "how much do they weigh"], [("Phascolarctos cinereus", "mass")]),
    ],
)
def test_open_questions(claims, messages, expected):
    found = claims(*messages)
    assert {claim.kind for claim in found} == {Kind.OPEN}
    assert [(claim.taxon and claim.taxon.name, claim.question.topic.name) for claim in found] == expected


@pytest.mark.parametrize(
    ("message", "statement", "denial"),
    [
        ("are bats birds", "bats are birds.", "bats are not birds."),
        ("Can emus swim?", "emus can swim.", "emus can not swim."),
        ("Do koalas drink water?", "koalas drink water.", "koalas do not drink water."),
        ("Emus cannot fly. Is that true?", "Emus cannot fly.", "Emus can fly."),
        ("Is it true that okapis are striped?", "okapis are striped.", "okapis are not striped."),
    ],
)
def test_a_yes_or_no_question_becomes_a_statement(claims, message, statement, denial):
    (claim,) = claims(message)
    assert (claim.question.statement, claim.question.denial) == (statement, denial)


@pytest.mark.parametrize(
    "messages",
    [
        ["is it endangered?"],
        ["What do robins eat?"],
        ["Do lions live in Kenya?", "What is the smallest owl?", "Is it in Peru?"],
    ],
)
def test_a_doubtful_subject_is_asked_about(claims, messages):
    assert [claim.kind for claim in claims(*messages)] == [Kind.CLARIFY]


def test_a_part_of_a_place_is_not_the_place(claims):
    (claim,) = claims("are there jaguars in northern mexico")
    assert (claim.place.code, claim.place.parent.code) == (None, "MX")


def test_rejecting_a_choice_does_not_pick_it(claims):
    assert [claim.place for claim in claims("Are there bobcats in Georgia?", "not the country")] == [None]


@pytest.mark.parametrize(
    "message", ["Are there trees in Iceland?", "Do lions live in forests?", "Do lions swim?"]
)
def test_a_new_question_does_not_borrow_from_the_last(claims, message):
    assert [
        claim for claim in claims("Are there tigers in Kenya?", message) if claim.kind is Kind.OCCURRENCE
    ] == []


def test_a_doubt_outlasts_the_settling_of_a_name(claims):
    asked = ["Which owls are nocturnal in Georgia?", "the country"]
    (claim,) = claims(*asked)
    assert "“nocturnal”" in str(claim.unresolved.question)
    (claim,) = claims(*asked, "yes")
    assert (type(claim), claim.place.code) == (ListClaim, "GE")


def test_a_reply_does_not_pick_a_choice_that_it_only_resembles(claims):
    (claim,) = claims("Do lions live in Icland?")
    assert claim.unresolved.choices == ("Iceland",)
    (claim,) = claims("Do lions live in Icland?", "Ireland")
    assert claim.place.code == "IE"


def test_a_group_in_two_spellings_is_one_name(claims):
    (claim,) = claims("Do owls live in Peru? Does an owl live in Chile?", "and in Spain?")
    assert (claim.taxon.name, claim.place.code) == ("Strigiformes", "ES")
    (claim,) = claims("Is a shark bigger than other sharks?")
    assert (claim.taxon.name, claim.question.others) == ("Selachii", ())


def test_native_and_negated(claims):
    (claim,) = claims("Isn't the kea native to Fiji?")
    assert claim.native_only and claim.negated


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (" \n", "empty"),
        ("lions " * 500, "limit is 1,000"),
        ("lions, tigers, koalas and emus in Peru, Chile, Kenya and Japan?", "limit is 12"),
    ],
)
def test_refusals(claims, message, cause):
    with pytest.raises(UnusableInputError, match=cause):
        claims(message)


PIECES = "lions in the Kenya , ? and Acer saccharum L. ( ) x × St. County northern not US İ ß 1) subsp. é & -"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.one_of(st.text(max_size=40), st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join)),
        min_size=1,
        max_size=2,
    )
)
def test_any_text_gives_claims_or_a_refusal(claims, messages):
    try:
        found = claims(*messages)
    except UnusableInputError:
        return
    assert found
    assert all(claim.taxon and claim.place for claim in found if claim.kind is Kind.OCCURRENCE)
