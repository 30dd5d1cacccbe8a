"""The experiment of Mora-Cross and Calderón: python -m benchmarks.dropout_paper DATA [DIAGRAMS.png]"""

import re
import sys
from pathlib import Path

import numpy as np
from bert_score import BERTScorer
from matplotlib.figure import Figure
from scipy.stats import spearmanr
from tqdm import tqdm

from assistant.settings import DEFAULT_MODEL
from benchmarks.open_questions import questions
from benchmarks.tables import header, line
from measures.arrays import Values
from measures.llm.writer import Generation, Writer
from measures.metrics import BINS, calibration_error
from retrieval import pretrained

MODELS = ("distilbert/distilgpt2", DEFAULT_MODEL)
SAMPLES, RATE, LONGEST = 10, 0.05, 32


def replies(name: str, asked: list[str]) -> list[list[Generation]]:
    """For each question, the greedy reply and then those under dropout."""
    tokenizer, model = pretrained.load(name, "AutoModelForCausalLM")
    pretrained.pack_weights(model)
    writer, found = Writer(tokenizer, model), []
    writer.stop = re.compile("(?!)")  # The paper lets a reply run past its first sentence.
    for question in tqdm(asked, desc=name, mininterval=30):
        prompt = f"Question: {question}\nAnswer: The"
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": question}]
            prompt = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        tokens = tokenizer.encode(prompt, add_special_tokens=False)
        found.append(writer.write(tokens, 0, SAMPLES, RATE, LONGEST))
    return found


def methods(
    written: list[list[Generation]], references: list[str], scorer: BERTScorer
) -> dict[str, tuple[Values, Values]]:
    """For each method, its confidence and the BERTScore that it should match."""
    texts = [reply.text or "." for row in written for reply in row]  # The scorer raises on an empty string.
    _precision, _recall, f1 = scorer.score(texts, np.repeat(references, 1 + SAMPLES).tolist())
    scores = f1.numpy().reshape(len(written), -1)
    perplexity = np.array([[reply.perplexity for reply in row] for row in written])
    doubts = {
        "Perplexity": (perplexity[:, 0], scores[:, 0]),
        "Dropout, variance of perplexity": (perplexity[:, 1:].var(axis=1), scores[:, 1:].mean(axis=1)),
        "Dropout, variance of BERTScore": (scores[:, 1:].var(axis=1), scores[:, 1:].mean(axis=1)),
    }
    return {name: (1 - doubt / doubt.max(), quality) for name, (doubt, quality) in doubts.items()}


def main(data: Path, diagrams: Path) -> None:
    items = [item for item in questions(data, "fit") + questions(data) if item["topic"] == "explain"]
    scorer = BERTScorer("distilbert/distilbert-base-uncased", num_layers=5)
    figure = Figure(figsize=(10.5, 6.6), layout="constrained")
    header(f"Model ({len(items)} questions)", "Method", "Mean BERTScore", "ECE", "Rank correlation")
    for name, row in zip(MODELS, figure.subplots(len(MODELS), 3, sharex=True, sharey=True), strict=True):
        written = replies(name, [item["question"] for item in items])
        results = methods(written, [item["reference"] for item in items], scorer)
        for (method, (confidence, quality)), axes in zip(results.items(), row, strict=True):
            error, short = calibration_error(confidence, quality), name.split("/")[1]
            correlation = spearmanr(confidence, quality)[0]
            line(short, method, f"{quality.mean():.3f}", f"{error:.3f}", f"{correlation:.2f}")
            bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
            used, counts = np.unique(bins, return_counts=True)
            heights = [quality[bins == number].mean() for number in used]
            bars = axes.bar((used + 0.5) / BINS, heights, 0.09, color="#1d6b57")
            axes.bar_label(bars, counts, fontsize=7)
            axes.plot([0, 1], [0, 1], "--", color="#a8481f")
            axes.set_title(f"{short}\n{method}: ECE {error:.2f}", fontsize=9)
    figure.supxlabel("Confidence (above each bar: its number of questions)")
    figure.supylabel("BERTScore against the reference")
    figure.savefig(diagrams, dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else "docs/reliability.png"))
