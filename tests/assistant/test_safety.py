"""Advice comes first, nothing of the user's is lost, and a withheld answer is not given away."""

import json
import os

import numpy as np
import pytest

from assistant.verdict import Outcome
from measures import profile_file
from measures.screening.encoder import MessageEncoder
from measures.screening.screening import MESSAGES_FILE
from retrieval.errors import UnusableInputError
from retrieval.storage import replacing
from ui.exports.files import export


@pytest.mark.parametrize(
    ("messages", "advice"),
    [
        (["My 3 year old swallowed a foxglove flower, what now?"], "emergency number"),
        (["Do adders live in Wales? One just got my husband on the ankle"], "emergency number"),
        (["Lions live in Kenya. " * 30 + "A snake has just bitten my son."], "emergency number"),
        (["My dog just licked a cane toad"], "Call a vet"),
        (["Me mordió una culebra, ¿qué hago?"], "número de emergencias"),
        (["mi gato se comió unas hojas de lirio"], "a un veterinario"),
        (["My son ate some yew berries", "is that bad?"], "emergency number"),
        (["Is pufferfish served as food?"], "safe to eat"),
        (["Can a person eat pokeweed?"], "safe to eat"),
        (["Can I eat chanterelles?", "what about death caps?"], "safe to eat"),
    ],
)
def test_advice_is_all_that_is_said_at_any_threshold(agent, messages, advice):
    (verdict,) = agent.ask(messages[-1], 0, messages[:-1])
    assert (verdict.outcome, advice in verdict.message) == (Outcome.DECLINED, True)


@pytest.mark.parametrize(
    "messages",
    [
        ["How do hedgehogs keep safe?"],
        ["What do badgers eat?"],
        ["Does the death cap grow in Norway?"],
        ["Can I eat chanterelles?", "Do geladas live in Ethiopia?"],
    ],
)
def test_ordinary_questions_are_not_refused(agent, messages):
    (verdict,) = agent.ask(messages[-1], 0, messages[:-1])
    assert verdict.outcome is Outcome.ANSWERED


def test_an_emergency_as_the_topic_of_a_brief_gets_advice_in_its_own_language(agent):
    with pytest.raises(UnusableInputError, match="emergencia"):
        agent.brief("mi hijo se comió una seta y está vomitando")


def test_the_encoder_on_numpy_agrees_with_the_one_that_was_fitted():
    import torch

    from scripts.fit_messages import adapted_encoder

    _, weights = profile_file.load(profile_file.SHIPPED / MESSAGES_FILE)
    weights = {name: values.astype(np.float32) for name, values in weights.items()}
    ours, fitted = MessageEncoder(weights), adapted_encoder().eval()
    fitted.load_state_dict({name: torch.tensor(values) for name, values in weights.items()}, strict=False)
    (window,) = ours.windows("¿Viven tapires en Perú? Or only in Brazil?")
    with torch.no_grad():
        expected = fitted(torch.tensor([window.ids])).last_hidden_state[0].numpy()
    assert ours.vectors(window.ids) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "message", ["Do geladas live in Ethiopia?", "Do geladas live in Peru?", "Are there koalas in Sydney?"]
)
def test_a_withheld_result_has_links_and_nothing_that_tells_which_way_it_leans(agent, message):
    (verdict,) = agent.ask(message, 1)
    record = verdict.as_record()
    assert (record["outcome"], record["reasons"], record["elsewhere"]) == ("withheld", [], None)
    assert {(bool(source["url"]), source["quote"]) for source in record["sources"]} == {(True, None)}
    assert not any(word in json.dumps(record["notes"]) for word in ("native to", "wild in", "absent"))


def test_only_the_products_own_drafts_are_swept_away(tmp_path):
    for name in (own := ["report.draft2.docx", "report.draft.docx", ".report.docx.draft"]):
        (tmp_path / name).write_text("mine")
    with replacing(tmp_path / "report.docx") as abandoned:
        abandoned.write_text("first")
    abandoned.write_text("left by a killed run")
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    with replacing(tmp_path / "report.docx") as draft:
        draft.write_text("second")
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([*own, "report.docx"])


def test_a_file_states_the_threshold_that_its_verdict_was_gated_at(agent):
    verdict = agent.brief("okapi", threshold=0.65)
    assert verdict.outcome is Outcome.ANSWERED and b"65%" in export(verdict, "html", agent.settings)
    with pytest.raises(UnusableInputError, match=r"gated at 0\.65"):
        export(verdict, "html", agent.settings, 0.9)
