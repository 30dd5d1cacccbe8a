"""The profiles for open questions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from measures import profile_file as file
from measures.occurrence.profile import confidence_file
from measures.open_qa.confidence import AnswerModel, DraftModel
from measures.open_qa.drafts import DRAFTING
from measures.open_qa.readers import EXTRACTOR, JUDGE
from measures.open_qa.support import SupportModel
from retrieval.documents.models import EMBEDDER, RERANKER

ANSWERS_FILE = "answers.safetensors"
READERS = [EMBEDDER, RERANKER, EXTRACTOR, JUDGE]


def drafts_file(language_model: str) -> str:
    return f"answers--{confidence_file(language_model)}"


def save_answers(
    model: AnswerModel, path: Path, about: Mapping[str, Any], rows: file.Arrays | None = None
) -> None:
    header = {
        "readers": READERS,
        "about": about,
        "errors": model.error_rates,
        "support": asdict(model.support),
    }
    file.save(path, header, _arrays(model) | (rows or {}))


def load_answers(path: Path) -> AnswerModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> AnswerModel:
        if header["readers"] != READERS:
            raise ValueError("it was fitted with other reading models")
        support = SupportModel(**header["support"])
        return AnswerModel(
            header["errors"], file.trees(arrays["trees"]), file.under("curves", arrays), support
        )

    return file.load(path, build)


def save_drafts(
    model: DraftModel, path: Path, answers: Path, about: Mapping[str, Any], rows: file.Arrays | None = None
) -> None:
    beneath = file.read_header(answers)["checksum"]
    header = {
        "language_model": model.language_model,
        "procedure": DRAFTING,
        "answers": beneath,
        "about": about,
    }
    file.save(path, header, _arrays(model) | (rows or {}))


def rests_on(drafts: Path, answers: Path) -> bool:
    """Whether a language model's profile was fitted on top of this one, with today's prompts."""
    header = file.load(drafts, lambda header, _: header)
    return bool(header["answers"] == file.checksum(answers) and header["procedure"] == DRAFTING)


def in_use(name: str, data_dir: Path) -> Path | None:
    """As `find`, but passing over a profile of the user's that did no better than the shipped one."""
    path = file.find(name, data_dir)
    if path and not file.load(path, lambda header, _: header["about"].get("in_use", True)):
        return shipped if (shipped := file.SHIPPED / name).exists() else None
    return path


def load_drafts(path: Path, answers: Path) -> DraftModel:
    def build(header: dict[str, Any], arrays: file.Arrays) -> DraftModel:
        if header["procedure"] != DRAFTING:
            raise ValueError("it was fitted with other prompts or sampling settings")
        if header["answers"] != file.read_header(answers)["checksum"]:
            raise ValueError(f"it was fitted on top of another answer profile than {answers}")
        return DraftModel(header["language_model"], file.trees(arrays["trees"]), file.under("curves", arrays))

    return file.load(path, build)


def _arrays(model: AnswerModel | DraftModel) -> file.Arrays:
    curves = {f"curves/{key}": curve for key, curve in model.curves.items()}
    return curves | {"trees": file.pack(model.trees.save_raw())}
