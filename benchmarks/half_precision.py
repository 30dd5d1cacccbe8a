"""How far the entailment model's bfloat16 moves confidences: python -m benchmarks.half_precision DATA"""

import sys
from pathlib import Path

import numpy as np

from assistant.agent import Agent
from assistant.settings import Settings
from benchmarks.open_questions import questions
from benchmarks.tables import header, line
from measures.open_qa.passage_models import JUDGE
from retrieval.pretrained import Encoder

QUESTIONS = 100


def main(data: Path) -> None:
    asked = [item["question"] for item in questions(data, "fit") if item["topic"] == "general"][:QUESTIONS]
    runs = []
    for half_precision in (False, True):
        agent = Agent(Settings(quick=True, offline=True))
        agent.open_qa.passage_models.judge = Encoder(
            JUDGE, "AutoModelForSequenceClassification", half_precision
        )
        runs.append([agent.ask(question)[0].confidence or np.nan for question in asked])
    change = np.abs(np.subtract(runs[0], runs[1]))
    change = change[~np.isnan(change)]
    header("Answers", "Mean change in confidence", "Largest", "Changes over 0.02")
    line(len(change), f"{change.mean():.4f}", f"{change.max():.4f}", (change > 0.02).sum())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
