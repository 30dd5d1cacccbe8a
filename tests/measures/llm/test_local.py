"""With the real default model."""

from dataclasses import asdict

import numpy as np
import pytest
import torch
from transformers import TopPLogitsWarper
from transformers.utils import cached_file

from assistant.settings import DEFAULT_MODEL
from assistant.verdict import Outcome
from measures.llm.reading import TOP_P, Query
from measures.llm.writer import nucleus
from retrieval import pretrained
from retrieval.errors import UnusableInputError


@pytest.fixture(scope="module")
def model(full_agent):
    return full_agent.occurrence.language_model()


@pytest.fixture(scope="module")
def query(taxon, place):
    return Query.about(taxon("sugar maple"), place("Vermont"))


def test_one_pass_over_the_tree_gives_what_transformers_gives_for_each_prompt(model, query):
    reading, (_, plain) = model.read(query), pretrained.load(DEFAULT_MODEL, "AutoModelForCausalLM")

    def scores(prompt):
        return plain(torch.tensor([prompt], device=plain.device)).logits[0].log_softmax(-1).cpu()

    assert reading.log_odds == pytest.approx(
        [model.log_odds(scores(p)[-1:]).item() for p in model.phrasings(query)], abs=1e-3
    )
    assert [probe.rank for probe in query.probes] == ["genus", "family", "order", "class"]
    asked, answered = model.probe_prompts(query.probes[0])
    chance = scores(answered)[range(len(asked) - 1, len(answered) - 1), answered[len(asked) :]].sum().exp()
    assert reading.quiz_accuracy["genus"] == pytest.approx(chance.item(), rel=1e-2)


def test_dropout_varies_and_a_reading_depends_on_nothing_before_it(model, query, taxon, place):
    model.forget_probes()
    first = model.read(query)
    model.read(Query.about(taxon("red maple"), place("Peru")))
    assert np.std(first.dropout_log_odds) > 0.01
    for field, value in asdict(model.read(query)).items():
        assert value == pytest.approx(getattr(first, field), rel=1e-3, abs=1e-4)


def test_the_shared_pass_writes_what_transformers_writes(model):
    question = "The okapi feeds on leaves, buds and fruits.\nWhat does the okapi eat?"
    greedy, *others = model.write(question, 3, 3, 0.2, 12)
    prompt = torch.tensor([model.prompt(question)], device=model.model.device)
    plain = model.model.generate(prompt, do_sample=False, max_new_tokens=12)[0, prompt.shape[1] :]
    assert model.tokenizer.decode(plain, skip_special_tokens=True).startswith(greedy.text)
    assert len({reply.perplexity for reply in (greedy, *others[3:])}) == 4
    assert [greedy, *others] == model.write(question, 3, 3, 0.2, 12)
    assert model.write(question, 0, 1, 0.0, 12)[1].perplexity == pytest.approx(greedy.perplexity, rel=1e-3)


def test_a_model_without_its_vocabulary_is_not_used(model, tmp_path):
    for name in ("config.json", "model.safetensors", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(cached_file(DEFAULT_MODEL, name, local_files_only=True))
    with pytest.raises(UnusableInputError, match="tokenizer files are incomplete"):
        pretrained.load(str(tmp_path), "AutoModelForCausalLM")


def test_the_nucleus_is_that_of_transformers():
    scores = torch.randn(20, 50, generator=torch.Generator().manual_seed(0)) * 3
    assert torch.allclose(
        nucleus(scores.softmax(-1)), TopPLogitsWarper(TOP_P)(None, scores).softmax(-1), atol=1e-6
    )


def test_the_full_pipeline_answers_and_reports_the_votes(full_agent):
    (verdict,) = full_agent.ask("Do sugar maples grow in Vermont?")
    assert (verdict.outcome, verdict.present) == (Outcome.ANSWERED, True)
    assert "of 70 tries" in str(verdict.explanation.remark)


@pytest.mark.parametrize(
    "question",
    ["Boletus edulis in Bavaria?", "narwhals in Cook County, Illinois?", "Lobaria pulmonaria in Ontario?"],
)
def test_the_language_model_never_raises_confidence_where_it_was_not_calibrated(agent, full_agent, question):
    (full,), (quick,) = full_agent.ask(question, 0), agent.ask(question, 0)
    assert full.outcome is quick.outcome is Outcome.ANSWERED
    assert full.confidence <= quick.confidence
