"""The sentence check on two generators that it was not fitted on: python -m benchmarks.sentence_check"""

from pathlib import Path

import numpy as np

from benchmarks.tables import header, line, promise
from measures import profile_file
from measures.metrics import OpenScores
from measures.open_qa import profile
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.rewording import WELL_SUPPORTED
from measures.training.support import doubts_of, labelled_sentences


def main() -> None:
    check, passage_models = (
        profile.load_answers(profile_file.SHIPPED / profile.ANSWERS_FILE).support,
        PassageModels(),
    )
    sentences = labelled_sentences(Path(__file__).with_name("sentences.jsonl"))
    header(
        *("Generator", "Sentences", "Supported", f"Passed at {WELL_SUPPORTED}", "Of those, supported"),
        *("AUROC", "ECE", "Promise", "Tightest case"),
    )
    for writer in dict.fromkeys(sentence.writer for sentence in sentences):
        own = [sentence for sentence in sentences if sentence.writer == writer]
        s = OpenScores(
            check.chance(doubts_of(own, passage_models)), np.array([sentence.supported for sentence in own])
        )
        passed = s.confidence >= WELL_SUPPORTED
        shares = (f"{share:.0%}" for share in (s.right.mean(), passed.mean(), s.right[passed].mean()))
        line(writer, len(own), *shares, f"{s.auroc:.3f}", f"{s.calibration_error:.3f}", promise(s))


if __name__ == "__main__":
    main()
