"""Open questions, with and without the language model: python -m benchmarks.open_questions DATA

Replies are scored by the grader that comes with the data, DATA/../tools/grade.py, and not by the one used in
fitting. Drafts are kept in the data folder, so an interrupted run resumes.
"""

import json
import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from assistant.agent import Agent
from assistant.settings import DEFAULT_THRESHOLD, Settings
from benchmarks.labelled import save_held_out
from benchmarks.tables import header, line, promise
from measures.llm.store import stored
from measures.metrics import OpenScores
from measures.open_qa.drafts import DraftRequest, Drafts

Item = dict[str, Any]
HUMAN_TOPICS = ("general", "yesno")


def questions(data: Path, name: str = "benchmark") -> list[Item]:
    return [json.loads(row) for row in (data / "questions" / f"{name}.jsonl").read_text("utf-8").splitlines()]


def grader(data: Path) -> Callable[[Item, str], bool]:
    return runpy.run_path(str(data.parent / "tools" / "grade.py"))["grade"]


def resumable(agent: Agent) -> Agent:
    """The agent, changed so that it keeps its drafts on disk and reuses them."""
    draft, settings = agent.open_qa.draft, agent.settings

    def kept(request: DraftRequest) -> Drafts:
        (fields,) = stored([request], settings.model, settings.data_dir / "drafts.jsonl", lambda: draft)
        return Drafts(**fields)

    agent.open_qa.draft = kept
    return agent


def score(
    items: Sequence[Item], agent: Agent, grade: Callable[[Item, str], bool]
) -> tuple[OpenScores, list[str]]:
    """The first claim of each question, at threshold 0, and the answers given."""
    claims = [agent.ask(item["question"], threshold=0)[0].as_record() for item in tqdm(items, mininterval=30)]
    # A quotation's confidence is None, which becomes NaN, so it counts as not assessed.
    answers = ["" if claim["quoted"] else claim["answer"] or "" for claim in claims]
    confidence = np.array([claim["confidence"] if claim["answer"] else None for claim in claims], dtype=float)
    return OpenScores(confidence, np.array(list(map(grade, items, answers, strict=True)))), answers


def report(pipeline: str, items: Sequence[Item], scores: OpenScores, answers: Sequence[str]) -> None:
    human = np.array([item["topic"] in HUMAN_TOPICS for item in items])
    says = np.array([answer.split(" ")[0].strip(",.") for answer in answers])
    subsets = {"all": human | ~human, "human-written": human, "from tables": ~human}
    for name, rows in (subsets | {"“yes” answers": says == "Yes", "“no” answers": says == "No"}).items():
        s = OpenScores(scores.confidence[rows], scores.right[rows])
        given = s.confidence >= DEFAULT_THRESHOLD
        shares = (np.mean(~np.isnan(s.confidence)), s.answered_at(0.9), given.mean(), s.right[given].mean())
        figures = (f"{s.auroc:.3f}", f"{s.calibration_error:.3f}", promise(s))
        line(pipeline, name, rows.sum(), *(f"{share:.0%}" for share in shares), *figures)


def main(data: Path) -> None:
    items, grade = [item for item in questions(data) if item["gold"]], grader(data)
    quick, full = Agent(Settings(quick=True, offline=True)), resumable(Agent(Settings(offline=True)))
    full.open_qa.candidates = quick.open_qa.candidates  # The same for both, and remembered.
    header(
        *("Pipeline", "Questions", "Rows", "Assessed", "Answered at 90% precision", "Answered at 0.8"),
        *("Right at 0.8", "AUROC", "ECE", "Promise", "Tightest case"),
    )
    for pipeline, agent in (("--quick", quick), ("Full", full)):
        scores, answers = score(items, agent, grade)
        report(pipeline, items, scores, answers)
    save_held_out("open", scores)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
