"""Beside lm-polygraph, on the same model: python -m benchmarks.polygraph DATA PYTHON

PYTHON is the interpreter of an environment with `pip install lm-polygraph 'transformers<5'`.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from assistant.agent import Agent
from assistant.claims import open_question
from assistant.parsing.context import Context
from assistant.parsing.parser import parse
from assistant.settings import DEFAULT_MODEL, Settings
from benchmarks.open_questions import HUMAN_TOPICS, Item, grader, questions, resumable, score
from benchmarks.tables import header, line
from measures.metrics import OpenScores
from measures.open_qa.drafts import LONGEST_DRAFT, DraftRequest
from retrieval.resolution import Found

COMPARED, TIMED = 150, 7
Peer = Callable[[str, str], dict[str, Any]]


def our_request(item: Item, agent: Agent) -> DraftRequest | None:
    question = open_question(parse(item["question"], Context(), agent.library)[0])
    found = agent.open_qa.candidates(question) if question and not question.is_quoted else []
    return DraftRequest.about(question, found) if question and found else None


def speed(items: Sequence[Item], agent: Agent, peer: Peer) -> None:
    """Ours is the whole answer, with reading and retrieval. The peer is handed the finished prompt."""
    agent.ask("How do beavers build their dams?")
    peer("probability", "Hello")
    ours, theirs = [], []
    for item in (item for item in items if item["topic"] in HUMAN_TOPICS):
        start = time.perf_counter()
        agent.ask(item["question"])
        seconds = time.perf_counter() - start
        if request := our_request(item, agent):
            ours.append(seconds)
            theirs.append(peer("sampling", request.prompt)["seconds"])
        if len(ours) == TIMED:
            break
    header(f"{TIMED} human-written questions", "Median seconds", "Times ours")
    for name, seconds_each in (("Surefinch, every measure", ours), ("lm-polygraph, 10 samples", theirs)):
        median = statistics.median(seconds_each)
        line(name, f"{median:.1f}", f"{median / statistics.median(ours):.1f}")


def quality(items: Sequence[Item], agent: Agent, peer: Peer, grade: Callable[[Item, str], bool]) -> None:
    """The peer gets the page of the labelled taxon, or our passages where there is none."""
    replies = []
    for item in items:
        taxon, ours = agent.library.taxa.resolve(item["taxon"] or ""), our_request(item, agent)
        lead = agent.library.taxonomy.described_as(taxon.value).lead if isinstance(taxon, Found) else ""
        passages = (lead,) if lead else ours.passages if ours else ()
        replies.append(peer("probability", DraftRequest(item["question"], passages).prompt))
    right = np.array([grade(item, reply["text"]) for item, reply in zip(items, replies, strict=True)])
    results = {
        "Surefinch": score(items, resumable(agent), grade)[0],
        "lm-polygraph, sequence probability": OpenScores(np.exp([-r["uncertainty"] for r in replies]), right),
    }
    header(f"The first {len(items)} with a gold answer", "Right", "AUROC", "Answered at 90% precision")
    for name, s in results.items():
        # A question that got no answer ranks last, so that both are scored on the same rows.
        ranked = OpenScores(np.nan_to_num(s.confidence), s.right)
        line(name, f"{s.right.mean():.0%}", f"{ranked.auroc:.3f}", f"{s.answered_at(0.9):.0%}")


def main(data: Path, python: str) -> None:
    items, agent = [item for item in questions(data) if item["gold"]], Agent(Settings(offline=True))
    worker = [python, str(Path(__file__).with_name("polygraph_worker.py")), DEFAULT_MODEL, str(LONGEST_DRAFT)]
    with subprocess.Popen(
        [worker[0], "-P", *worker[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def peer(estimator: str, prompt: str) -> dict[str, Any]:
            print(json.dumps({"estimator": estimator, "prompt": prompt}), file=process.stdin, flush=True)
            return dict(json.loads(next(row for row in process.stdout or () if row.startswith("reply "))[6:]))

        speed(items, agent, peer)
        quality(items[:COMPARED], agent, peer, grader(data))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
