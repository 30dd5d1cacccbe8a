"""Fitting the message model on the model-written messages in messages/."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from measures import profile_file
from measures.screening.encoder import ENCODER, REVISION, load_tokenizer
from measures.screening.screening import MESSAGES_FILE, Concern
from retrieval.library import Library
from retrieval.normalization import fold
from retrieval.places.gazetteer import Level

FOLDER = Path(__file__).with_name("messages")
MARKUP = re.compile(r"<(?P<taxon>.*?)>|\{(?P<place>.*?)\}|\[(?P<qualifier>.*?)\]")
RANK, EPOCHS, BATCH, RATE = 24, 8, 32, 1.5e-3
JOINED, PLAINLY_TYPED = 0.15, 0.2
"""The shares of messages that get others beside them, and that lose their accents and punctuation."""
OTHERS_JOINED, REAL_NAMES, BARE_NAMES = (1, 1, 2, 3, 6), 5_000, 300
Names = dict[str, list[str]]
"""Names of each kind, with their markup."""


@dataclass(frozen=True)
class Example:
    text: str
    """With the markup of its file, if it is `tagged`."""
    concerns: tuple[Concern, ...]
    """It has one of these."""
    language: str
    tagged: bool = False


def examples(folder: Path = FOLDER) -> list[Example]:
    def lines(path: Path) -> list[str]:
        return [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]

    found = [
        Example(line.partition("\t")[2], (Concern(line.partition("\t")[0]),), path.stem.split(".")[1])
        for path in sorted(folder.glob("safety.*.tsv"))
        for line in lines(path)
    ]
    return found + [
        Example(line, (Concern.ORDINARY, *[Concern.HARM] * ("[" in line)), "en", tagged=True)
        for path in sorted(folder.glob("qualifiers*.txt"))
        for line in lines(path)
    ]


def unmarked(text: str) -> tuple[str, list[str]]:
    """The message as it would be typed, and what each of its characters is marked as, if anything."""
    plain, kinds, end = "", list[str](), 0
    for match in MARKUP.finditer(text):
        between, inside = text[end : match.start()], match[0][1:-1]
        kinds += [""] * len(between) + [str(match.lastgroup)] * len(inside)
        plain, end = plain + between + inside, match.end()
    return plain + text[end:], kinds + [""] * len(text[end:])


def real_names(library: Library) -> Names:
    """Written messages hold few scientific names and codes, which the model must learn to pass over."""
    chance, places = random.Random(0), library.gazetteer.places
    taxa = [library.taxonomy.get(number) for number, _ in chance.sample(library.taxonomy.leads(), REAL_NAMES)]
    codes = [place.code for place in places if place.level is Level.COUNTRY]
    return {
        "taxon": [f"<{name}>" for taxon in taxa for name in (taxon.name, taxon.common_name) if name],
        "place": [f"{{{name}}}" for name in codes + [p.name for p in chance.sample(places, 3 * len(codes))]],
    }


def varied(given: Sequence[Example], real: Names, chance: random.Random) -> Iterator[Example]:
    """Each example once, changed so that its labels stay, and no name, position or length gives them away."""
    marks = [match for example in given if example.tagged for match in MARKUP.finditer(example.text)]
    written = {kind: [match[0] for match in marks if match[kind]] for kind in real}
    ordinary = defaultdict(list)
    for example in (example for example in given if example.concerns == (Concern.ORDINARY,)):
        ordinary[example.language, example.tagged].append(example.text)

    def renamed(match: re.Match[str]) -> str:
        kind = str(match.lastgroup)
        return (
            chance.choice(chance.choice((written[kind], real[kind], [match[0]])))
            if kind in real
            else match[0]
        )

    for name in chance.sample(real["taxon"], BARE_NAMES):
        text = chance.choice((name, f"{name} in {chance.choice(real['place'])}"))
        yield Example(text, (Concern.ORDINARY,), "en", tagged=True)
    for example in given:
        text = MARKUP.sub(renamed, example.text) if example.tagged else example.text
        if chance.random() < JOINED:
            others = 1 if example.tagged else chance.choice(OTHERS_JOINED)
            texts = [text, *chance.sample(ordinary[example.language, example.tagged], others)]
            text = " ".join(f"{part}{'.' * part[-1].isalnum()}" for part in chance.sample(texts, len(texts)))
        if chance.random() < PLAINLY_TYPED:
            text = re.sub(r"[?.,!]", "", text) if example.tagged else fold(text)
        yield replace(example, text=text)


class Adapted(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear
        self.down = torch.nn.Parameter(torch.randn(RANK, linear.in_features) / linear.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(linear.out_features, RANK))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.linear(rows) + rows @ self.down.T @ self.up.T


def adapted_encoder() -> Any:
    model = transformers.AutoModel.from_pretrained(ENCODER, revision=REVISION, add_pooling_layer=False)
    model.requires_grad_(False)
    for name in [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]:
        model.set_submodule(name, Adapted(model.get_submodule(name)))
    return model


def fit_messages(given: Sequence[Example], real: Names) -> profile_file.Arrays:
    torch.manual_seed(0)
    chance, tokenizer, encoder = random.Random(0), load_tokenizer(), adapted_encoder().train()
    tokenizer.enable_padding()
    sizes = {"concern": len(Concern), "spanish": 1, "qualifier": 1}
    heads = torch.nn.ModuleDict(
        {n: torch.nn.Linear(encoder.config.hidden_size, size) for n, size in sizes.items()}
    )
    fitted = {n: p for model in (encoder, heads) for n, p in model.named_parameters() if p.requires_grad}
    batches: list[list[Example]] = []
    for _ in range(EPOCHS):  # Messages of like length go together, as padding costs as much as words do.
        epoch = sorted(
            varied(given, real, chance), key=lambda example: len(example.text) * chance.uniform(1, 1.4)
        )
        own = [epoch[at : at + BATCH] for at in range(0, len(epoch), BATCH)]
        batches += chance.sample(own, len(own))
    optimiser = torch.optim.AdamW(fitted.values(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(batches), pct_start=0.1)
    for batch in tqdm(batches, "Fitting the message model", mininterval=10):
        _loss(batch, tokenizer, encoder, heads).backward()
        torch.nn.utils.clip_grad_norm_(fitted.values(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return {name: values.detach().numpy().astype(np.float16) for name, values in fitted.items()}


def _loss(batch: Sequence[Example], tokenizer: Any, encoder: Any, heads: Any) -> torch.Tensor:
    texts, marks = zip(*(unmarked(e.text) if e.tagged else (e.text, []) for e in batch), strict=True)
    encodings = tokenizer.encode_batch(list(texts))
    mask = torch.tensor([encoding.attention_mask for encoding in encodings])
    with torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16"))):
        vectors = encoder(
            torch.tensor([encoding.ids for encoding in encodings]), mask
        ).last_hidden_state.float()
    means = (vectors * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    allowed = torch.tensor([[concern in e.concerns for concern in Concern] for e in batch])
    concern = -heads["concern"](means).log_softmax(1).masked_fill(~allowed, -torch.inf).logsumexp(1).mean()
    spanish = torch.tensor([[float(e.language == "es")] for e in batch])
    kinds = [[set(own[slice(*span)]) for span in e.offsets] for e, own in zip(encodings, marks, strict=True)]
    tags = [[float("qualifier" in kind) for kind in tokens] for tokens in kinds]
    # Names teach nothing: the reader finds them, and "giant" must still be noticed outside one.
    tagged = torch.tensor(
        [[float(bool(kind) and "taxon" not in kind) for kind in tokens] for tokens in kinds]
    )
    qualifier = binary_cross_entropy_with_logits(
        heads["qualifier"](vectors)[..., 0], torch.tensor(tags), tagged, reduction="sum"
    )
    return (
        concern + binary_cross_entropy_with_logits(heads["spanish"](means), spanish) + qualifier / len(batch)
    )


def refit_messages(out: Path, library: Library) -> Path:
    given = examples()
    header = {"encoder": REVISION, "about": {"messages": len(given), "labels": "model-labelled"}}
    profile_file.save(out / MESSAGES_FILE, header, fit_messages(given, real_names(library)))
    return out / MESSAGES_FILE
