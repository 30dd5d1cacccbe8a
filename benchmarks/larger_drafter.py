"""Whether a larger language model adds to open answers: python -m benchmarks.larger_drafter DATA

On human-written fitting questions that have a candidate, each model writes its greedy draft, in bfloat16
where that is native. The draft's perplexity and agreement join the quick margin in a five-fold logistic
regression. The quick profile was fitted on these questions, which flatters its margin.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from assistant.agent import Agent
from assistant.calibration.questions import open_claim
from assistant.settings import Settings
from benchmarks.larger_model import MODELS
from benchmarks.open_questions import HUMAN_TOPICS, Item, grader, questions
from benchmarks.tables import header, line
from measures.llm.writer import Writer
from measures.metrics import OpenScores
from measures.open_qa.confidence import Choice
from measures.open_qa.drafts import LONGEST_DRAFT, DraftRequest
from measures.open_qa.features import lacking
from retrieval import pretrained

QUESTIONS = 150


def main(data: Path) -> None:
    agent, grade = Agent(Settings(quick=True, offline=True)), grader(data)
    asked: list[tuple[Item, DraftRequest, Choice]] = []
    for item in (item for item in questions(data, "fit")[::3] if item["topic"] in HUMAN_TOPICS):
        claim = open_claim(item["question"], agent.library) if len(asked) < QUESTIONS else None
        if claim and (question := claim.question) and (found := agent.open_qa.candidates(question)):
            choice = agent.open_qa.models[0].choose(question, found)
            asked.append((item, DraftRequest.about(question, found), choice))
    right = np.array([grade(item, choice.context.answer.text) for item, _, choice in asked])

    def answered(*columns: list[float]) -> str:
        values = np.array([[choice.margin for *_, choice in asked], *columns]).T
        chances = cross_val_predict(LogisticRegression(), values, right, method="predict_proba")[:, 1]
        return f"{OpenScores(chances, right).answered_at(0.9):.0%}"

    header(f"{len(asked)} questions", "Its own answer right", "Answered at 90% precision", "Seconds a draft")
    line("No language model", f"{right.mean():.0%}", answered(), "")
    for name in MODELS:
        tokenizer, model = pretrained.load(name, "AutoModelForCausalLM")
        pretrained.pack_weights(model, half_precision=True)
        writer, start, drafts = Writer(tokenizer, model), time.perf_counter(), []
        for _, request, _ in asked:
            turn = [{"role": "user", "content": request.prompt}]
            prompt = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_dict=False)
            drafts += writer.write(prompt, 0, 0, 0, LONGEST_DRAFT)
        each, both = (time.perf_counter() - start) / len(asked), list(zip(asked, drafts, strict=True))
        apart = [
            lacking(choice.context.question, choice.context.answer, draft.text)
            for (*_, choice), draft in both
        ]
        own = np.mean([grade(item, draft.text) for (item, *_), draft in both])
        joined = answered(np.nan_to_num(apart).tolist(), [draft.perplexity for draft in drafts])
        line(name, f"{own:.0%}", joined, f"{each:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
