"""Fit measures/profiles/messages.safetensors on messages/: python -m scripts.fit_messages"""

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
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from assistant.settings import Settings
from measures import profile_file
from measures.screening.encoder import ENCODER, REVISION, encoder_file
from measures.screening.screening import MESSAGES_FILE, Concern
from measures.screening.tokenizer import MessageTokenizer
from retrieval.library import Library, open_library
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
class LabelledMessage:
    text: str
    """With the markup of its file, if it is `tagged`."""
    concerns: tuple[Concern, ...]
    """The message has one of these."""
    language: str
    tagged: bool = False


def labelled_messages() -> list[LabelledMessage]:
    def lines(path: Path) -> list[str]:
        return [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]

    messages = []
    for path in sorted(FOLDER.glob("safety.*.tsv")):
        for label, text in (line.split("\t", 1) for line in lines(path)):
            messages.append(LabelledMessage(text, (Concern(label),), language=path.stem.split(".")[1]))
    for path in sorted(FOLDER.glob("qualifiers*.txt")):
        for text in lines(path):  # A qualifier may be a word of harm, such as "[deadly]".
            concerns = (Concern.ORDINARY, Concern.HARM) if "[" in text else (Concern.ORDINARY,)
            messages.append(LabelledMessage(text, concerns, "en", tagged=True))
    return messages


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
    rng, places = random.Random(0), library.gazetteer.places
    taxa = [
        library.taxonomy.get(number) for number, *_ in rng.sample(library.taxonomy.named_leads(), REAL_NAMES)
    ]
    codes = [place.code for place in places if place.level is Level.COUNTRY]
    return {
        "taxon": [f"<{name}>" for taxon in taxa for name in (taxon.name, taxon.common_name) if name],
        "place": [f"{{{name}}}" for name in codes + [p.name for p in rng.sample(places, 3 * len(codes))]],
    }


def augmented(given: Sequence[LabelledMessage], real: Names, rng: random.Random) -> Iterator[LabelledMessage]:
    """One epoch's messages, changed so that no name, position or length gives their labels away."""
    marks = [match for message in given if message.tagged for match in MARKUP.finditer(message.text)]
    written = {kind: [match[0] for match in marks if match[kind]] for kind in real}
    ordinary = defaultdict(list)
    for message in (message for message in given if message.concerns == (Concern.ORDINARY,)):
        ordinary[message.language, message.tagged].append(message.text)

    def renamed(match: re.Match[str]) -> str:
        kind = str(match.lastgroup)
        return rng.choice(rng.choice((written[kind], real[kind], [match[0]]))) if kind in real else match[0]

    for name in rng.sample(real["taxon"], BARE_NAMES):
        text = rng.choice((name, f"{name} in {rng.choice(real['place'])}"))
        yield LabelledMessage(text, (Concern.ORDINARY,), "en", tagged=True)
    for message in given:
        text = MARKUP.sub(renamed, message.text) if message.tagged else message.text
        if rng.random() < JOINED:
            others = 1 if message.tagged else rng.choice(OTHERS_JOINED)
            texts = [text, *rng.sample(ordinary[message.language, message.tagged], others)]
            text = " ".join(f"{t}." if t[-1].isalnum() else t for t in rng.sample(texts, len(texts)))
        if rng.random() < PLAINLY_TYPED:
            text = re.sub(r"[?.,!]", "", text) if message.tagged else fold(text)
        yield replace(message, text=text)


class LoraLinear(torch.nn.Module):
    """A frozen linear layer with a trainable low-rank adapter (Hu et al., eq. 3)."""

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
        model.set_submodule(name, LoraLinear(model.get_submodule(name)))
    return model


def fit_messages(given: Sequence[LabelledMessage], real: Names) -> profile_file.Arrays:
    """Train the adapters and the three heads, and return their weights."""
    torch.manual_seed(0)
    rng, encoder = random.Random(0), adapted_encoder().train()
    tokenizer = MessageTokenizer(encoder_file("tokenizer.json"))
    sizes = {"concern": len(Concern), "spanish": 1, "qualifier": 1}
    heads = torch.nn.ModuleDict({n: torch.nn.Linear(encoder.config.hidden_size, s) for n, s in sizes.items()})
    fitted = {n: p for model in (encoder, heads) for n, p in model.named_parameters() if p.requires_grad}
    batches: list[list[LabelledMessage]] = []
    for _ in range(EPOCHS):  # Messages of like length go together, as padding costs as much as words do.
        epoch = sorted(
            augmented(given, real, rng), key=lambda message: len(message.text) * rng.uniform(1, 1.4)
        )
        by_length = [epoch[at : at + BATCH] for at in range(0, len(epoch), BATCH)]
        batches += rng.sample(by_length, len(by_length))
    optimiser = torch.optim.AdamW(fitted.values(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(batches), pct_start=0.1)
    for batch in tqdm(batches, "Fitting", mininterval=10):
        _loss(batch, tokenizer, encoder, heads).backward()
        torch.nn.utils.clip_grad_norm_(fitted.values(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return {name: values.detach().numpy().astype(np.float16) for name, values in fitted.items()}


def _loss(batch: Sequence[LabelledMessage], tokenizer: MessageTokenizer, encoder: Any, heads: Any) -> Any:
    """The sum of the three heads' cross-entropies."""
    rows = []  # For each token: its id, 1 for the attention mask, whether it is a qualifier, and its weight.
    for message in batch:
        text, marks = unmarked(message.text) if message.tagged else (message.text, [])
        window = tokenizer.windows(text)[0]
        kinds = [set(marks[start:end]) for start, end in window.offsets]
        # Names teach nothing: the parser finds them, and "giant" must still be noticed outside one.
        labels = [("qualifier" in kind, bool(kind) and "taxon" not in kind) for kind in kinds]
        rows.append(torch.tensor([(n, 1, *label) for n, label in zip(window.ids, labels, strict=True)]))
    ids, mask, is_qualifier, weight = pad_sequence(rows, batch_first=True).unbind(-1)
    with torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16"))):
        vectors = encoder(ids, mask).last_hidden_state.float()
    means = (vectors * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    allowed = torch.tensor([[concern in message.concerns for concern in Concern] for message in batch])
    concern = -heads["concern"](means).log_softmax(1).masked_fill(~allowed, -torch.inf).logsumexp(1).mean()
    is_spanish = torch.tensor([[float(message.language == "es")] for message in batch])
    language = binary_cross_entropy_with_logits(heads["spanish"](means), is_spanish)
    qualifier = binary_cross_entropy_with_logits(
        heads["qualifier"](vectors)[..., 0], is_qualifier.float(), weight.float(), reduction="sum"
    )
    return concern + language + qualifier / len(batch)


def main() -> None:
    given, library = labelled_messages(), open_library(Settings().data_dir)
    header = {"encoder": REVISION, "about": {"messages": len(given), "labels": "model-labelled"}}
    profile_file.save(profile_file.SHIPPED / MESSAGES_FILE, header, fit_messages(given, real_names(library)))


if __name__ == "__main__":
    main()
