"""Saving and loading the profiles for open questions: the `AnswerModel`, and a `DraftModel` on top of it."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from measures import profile_file as file
from measures.occurrence.profile import confidence_file
from measures.open_qa.confidence import AnswerModel, DraftModel
from measures.open_qa.drafts import DRAFTING
from measures.open_qa.passage_models import EXTRACTOR, JUDGE
from measures.open_qa.question import LISTED_TOPICS
from measures.open_qa.support import SupportModel
from measures.trees import Trees
from retrieval.documents import EMBEDDER, RERANKER
from retrieval.text import Text

ANSWERS_FILE = "answers.safetensors"
PASSAGE_MODELS = [EMBEDDER, RERANKER, EXTRACTOR, JUDGE]
FEATURE_DATA = file.digests({"topics.toml": LISTED_TOPICS})
UNRECORDED_DATA = {"topics.toml": "ee90e7da"}
"""The `FEATURE_DATA` of the answer profiles that do not record it. Never update this."""
Header = Mapping[str, Any]


def drafts_file(language_model: str) -> str:
    return f"answers--{confidence_file(language_model)}"


def in_use(name: str, data_dir: Path) -> Path | None:
    """The user's own profile of this name, unless it did no better than the shipped one; or else that one."""
    path = file.find(name, data_dir)
    if path and not file.load(path, lambda header, _: header["about"].get("in_use", True)):
        return shipped if (shipped := file.SHIPPED / name).exists() else None
    return path


def save_answers(model: AnswerModel, path: Path, about: Header, rows: file.Arrays | None = None) -> None:
    header = {"readers": PASSAGE_MODELS, "errors": model.error_rates, "support": asdict(model.support)}
    _save(model, path, {**header, "data": FEATURE_DATA, "about": about}, rows)


def load_answers(path: Path) -> AnswerModel:
    def build(header: Header, arrays: file.Arrays) -> AnswerModel:
        if header["readers"] != PASSAGE_MODELS:
            raise ValueError(Text("models.stale.other_passage_models"))
        file.check_data(header.get("data", UNRECORDED_DATA), FEATURE_DATA)
        trees, curves = Trees(file.unpack(arrays["trees"])), file.under("curves", arrays)
        return AnswerModel(header["errors"], trees, curves, SupportModel(**header["support"]))

    return file.load(path, build)


def save_drafts(
    model: DraftModel, path: Path, answers: Path, about: Header, rows: file.Arrays | None = None
) -> None:
    header = {"language_model": model.language_model, "procedure": DRAFTING, "about": about}
    _save(model, path, {**header, "answers": file.checksum(answers)}, rows)


def load_drafts(path: Path, answers: Path) -> DraftModel:
    def build(header: Header, arrays: file.Arrays) -> DraftModel:
        if header["procedure"] != DRAFTING:
            raise ValueError(Text("profiles.cause.other_procedure"))
        if header["answers"] != file.read_header(answers)["checksum"]:
            raise ValueError(Text("models.stale.other_answers", answers=answers))
        return DraftModel(
            header["language_model"], Trees(file.unpack(arrays["trees"])), file.under("curves", arrays)
        )

    return file.load(path, build)


def rests_on(drafts: Path, answers: Path) -> bool:
    """Whether the profile `drafts` was fitted on top of `answers`, and with the current prompts."""
    header = file.load(drafts, lambda header, _: header)
    return bool(header["answers"] == file.checksum(answers) and header["procedure"] == DRAFTING)


def _save(model: AnswerModel | DraftModel, path: Path, header: Header, rows: file.Arrays | None) -> None:
    curves = file.in_folder("curves", model.curves)
    file.save(path, dict(header), curves | {"trees": file.pack(model.trees.model)} | (rows or {}))
