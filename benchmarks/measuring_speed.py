"""The cost of measuring one claim, three ways on the same model: python -m benchmarks.measuring_speed DATA"""

import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from assistant.batch.rows import claims_of
from assistant.settings import DEFAULT_MODEL, Settings
from benchmarks.labelled import benchmarks
from benchmarks.tables import header, line
from measures.llm.local import LocalModel
from measures.llm.reading import DROPOUT_SAMPLES, TOP_P, VOTES, Query
from measures.llm.writer import nucleus
from retrieval import pretrained
from retrieval.library import open_library

CLAIMS = 5
NAME_TOKENS = 6


def padded(prompts: list[list[int]], pad: int) -> dict[str, torch.Tensor]:
    width = max(map(len, prompts))
    tokens = torch.tensor([[pad] * (width - len(prompt)) + prompt for prompt in prompts])
    mask = torch.tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts])
    return {"input_ids": tokens, "attention_mask": mask}


@torch.inference_mode()
def sampled(plain: Any, ours: LocalModel, query: Query) -> None:
    """The paper's procedure, with the ten replies to each question drawn as one batch."""
    questions = [(prompt, 1) for prompt in ours.phrasings(query)]
    questions += [(ours.probe_prompts(probe)[0], NAME_TOKENS) for probe in query.probes]
    for prompt, length in questions:
        settings = {"do_sample": True, "top_p": TOP_P, "top_k": 0, "num_return_sequences": VOTES}
        plain.generate(**padded([prompt], 0), max_new_tokens=length, **settings)


@torch.inference_mode()
def batched(plain: Any, ours: LocalModel, query: Query, dropout: bool) -> list[float]:
    """The same probabilities from one padded batch: each phrasing's "yes", probe and dropout sample."""
    phrasings, probes = ours.phrasings(query), [ours.probe_prompts(probe) for probe in query.probes]
    answers = [whole[len(ours.shared_prefix(asked, whole)) :] for asked, whole in probes]
    prompts = [*phrasings, *(whole[:-1] for _, whole in probes), *[phrasings[0]] * DROPOUT_SAMPLES * dropout]
    inputs = padded(prompts, ours.tokenizer.pad_token_id)
    inputs["position_ids"] = (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0)
    packed, ours.model = ours.model, plain
    with ours.dropout((slice(-DROPOUT_SAMPLES, None), -1)) if dropout else torch.inference_mode():
        scores = plain(
            **inputs, logits_to_keep=max(map(len, answers), default=1), use_cache=False
        ).logits.log_softmax(-1)
    ours.model = packed
    values = nucleus(scores[: len(phrasings), -1].exp())[:, ours.yes_tokens].sum(-1).tolist()
    for row, answer in enumerate(answers, len(phrasings)):
        values.append(scores[row, range(-len(answer), 0), answer].sum().exp().item())
    return list(values + (ours.log_odds(scores[-DROPOUT_SAMPLES:, -1]).sigmoid().tolist() if dropout else []))


def tuned(ours: LocalModel, query: Query) -> list[float]:
    ours.forget_probes()
    reading = ours.read(query)
    dropout = torch.tensor(reading.dropout_log_odds).sigmoid().tolist()
    return [*reading.yes, *reading.quiz_accuracy.values(), *dropout]


def main(data: Path) -> None:
    library = open_library(Settings().data_dir)
    rows = random.Random(1).sample(benchmarks(data)["familiar"], CLAIMS)
    claims = [claims_of(row, library)[0] for row in rows]
    queries = [Query.about(claim.taxon, claim.place) for claim in claims if claim.taxon and claim.place]
    ours, (_, plain) = LocalModel(DEFAULT_MODEL), pretrained.load(DEFAULT_MODEL, "AutoModelForCausalLM")
    methods: dict[str, Callable[[Query], list[float] | None]] = {
        "Surefinch: votes, taxonomy, dropout, perplexity": lambda query: tuned(ours, query),
        "Padded batch: votes, taxonomy, dropout": lambda query: batched(plain, ours, query, dropout=True),
        "Padded batch: votes, taxonomy": lambda query: batched(plain, ours, query, dropout=False),
        "The paper's sampling: votes, taxonomy": lambda query: sampled(plain, ours, query),
    }
    reference = [tuned(ours, query) for query in queries]
    batched(plain, ours, queries[0], dropout=False)
    header("Method", "Median seconds a claim", "Times ours", "Largest difference in probability")
    fastest = 0.0
    for name, method in methods.items():
        seconds, differences = [], []
        for query, expected in zip(queries, reference, strict=True):
            start = time.perf_counter()
            values = method(query)
            seconds.append(time.perf_counter() - start)
            differences += [abs(a - b) for a, b in zip(values or [], expected, strict=False)]
        median = statistics.median(seconds)
        fastest = fastest or median
        difference = f"{max(differences):.0e}" if differences else "sampled"
        line(name, f"{median:.2f}", f"{median / fastest:.1f}", difference)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
