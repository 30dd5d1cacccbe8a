"""Everyday groups hold the species that people mean by them."""

import pytest

from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from assistant.planning.candidates import Candidates
from assistant.verdict import Outcome


@pytest.mark.parametrize(
    ("group", "place", "member", "stranger"),
    [
        ("antelopes", "Kenya", "Oryx beisa", "Syncerus caffer"),
        ("eagles", "Spain", "Aquila adalberti", "Buteo buteo"),
        ("gazelles", "Kenya", "Eudorcas thomsonii", "Oryx beisa"),
        ("wild cats", "Costa Rica", "Leopardus pardalis", "Felis catus"),
        ("vultures", "Spain", "Neophron percnopterus", "Aquila adalberti"),
        ("birds of prey", "Spain", "Falco peregrinus", "Corvus corax"),
        ("reptiles", "Kenya", "Crocodylus niloticus", "Struthio camelus"),
        ("fish", "Australia", "Heterodontus galeatus", "Dugong dugon"),
        ("trees", "Vermont", "Betula alleghaniensis", "Trillium erectum"),
    ],
)
def test_members(agent, group, place, member, stranger):
    (claim,) = parse(f"Which {group} live in {place}?", Context(), agent.library)
    names = {taxon.name for taxon in Candidates(agent.sources).of(claim.taxon_name, claim.place).taxa}
    assert member in names and stranger not in names


@pytest.mark.parametrize(
    ("group", "place"), [("tree frogs", "Spain"), ("wild cats", "Costa Rica"), ("gazelles", "Kenya")]
)
def test_a_group_is_there_if_a_member_is(agent, group, place):
    (verdict,) = agent.ask(f"Are there {group} in {place}?")
    assert verdict.message == f"Yes, {group} live wild in {place}."


def test_a_group_is_not_there_merely_because_the_taxon_around_it_is(agent):
    cattle_family, antelopes = (
        agent.ask(f"Are there {group} in France?")[0] for group in ("Bovidae", "antelopes")
    )
    assert cattle_family.present and not antelopes.present


def test_a_group_too_large_to_go_through_is_shortlisted_and_says_so(agent):
    (verdict,) = agent.ask("list the insects of Fiji", 0.6)
    assert verdict.outcome is Outcome.ANSWERED and "far from complete" in str(verdict.notes[-1])
