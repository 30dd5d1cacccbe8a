"""Saving and loading the profiles for open questions: the `AnswerModel`, and a `DraftModel` on top of it."""

from dataclasses import asdict
from pathlib import Path

from measures import profile_file as file
from measures.occurrence.profile import confidence_file
from measures.open_qa.confidence import AnswerModel, DraftModel
from measures.open_qa.drafts import DRAFTING
from measures.open_qa.passage_models import EXTRACTOR, JUDGE
from measures.open_qa.question import LISTED_TOPICS
from measures.open_qa.support import SupportModel
from measures.profile_file import Header
from measures.trees import Trees
from retrieval.documents import EMBEDDER, RERANKER
from retrieval.text import Text

ANSWERS_FILE = "answers.safetensors"
PASSAGE_MODELS = [EMBEDDER, RERANKER, EXTRACTOR, JUDGE]
FEATURE_DATA = file.digests({"topics.toml": LISTED_TOPICS})
UNRECORDED_DATA = {"topics.toml": "ee90e7da"}
"""The `FEATURE_DATA` of the answer profiles that do not record it. Never update this."""


def drafts_file(language_model: str) -> str:
    return f"answers--{confidence_file(language_model)}"


def in_use(name: str, data_dir: Path) -> Path | None:
    """The user's own profile of this name, unless it did no better than the shipped one; or else that one."""
    path = file.find(name, data_dir)
    if path and not file.load(path)[0].get("about", {}).get("in_use", True):
        return shipped if (shipped := file.SHIPPED / name).exists() else None
    return path


def save_answers(model: AnswerModel, path: Path, about: Header, rows: file.Arrays | None = None) -> Path:
    header = {"readers": PASSAGE_MODELS, "errors": model.error_rates, "support": asdict(model.support)}
    return _save(model, path, {**header, "data": FEATURE_DATA, "about": about}, rows)


def load_answers(path: Path) -> AnswerModel:
    with file.opened(path) as (header, arrays):
        if header["readers"] != PASSAGE_MODELS:
            raise ValueError(Text("models.stale.other_passage_models"))
        file.check_data(header.get("data", UNRECORDED_DATA), FEATURE_DATA)
        return AnswerModel(header["errors"], *_trees_and_curves(arrays), SupportModel(**header["support"]))


def save_drafts(
    model: DraftModel, path: Path, answers: Path, about: Header, rows: file.Arrays | None = None
) -> Path:
    header = {"language_model": model.language_model, "procedure": DRAFTING, "about": about}
    return _save(model, path, {**header, "answers": file.checksum(answers)}, rows)


def load_drafts(path: Path, answers: Path) -> DraftModel:
    with file.opened(path) as (header, arrays):
        if header["procedure"] != DRAFTING:
            raise ValueError(Text("profiles.cause.other_procedure"))
        if header["answers"] != file.read_header(answers)["checksum"]:
            raise ValueError(Text("models.stale.other_answers", answers=answers))
        return DraftModel(header["language_model"], *_trees_and_curves(arrays))


def rests_on(drafts: Path, answers: Path) -> bool:
    """Whether the profile `drafts` was fitted on top of `answers`, and with the current prompts."""
    header, _ = file.load(drafts)
    return bool(header["answers"] == file.checksum(answers) and header["procedure"] == DRAFTING)


def _save(model: AnswerModel | DraftModel, path: Path, header: Header, rows: file.Arrays | None) -> Path:
    curves = file.in_folder("curves", model.curves)
    return file.save(path, header, curves | {"trees": file.pack(model.trees.model)} | (rows or {}))


def _trees_and_curves(arrays: file.Arrays) -> tuple[Trees, file.Arrays]:
    return Trees(file.unpack(arrays["trees"])), file.under("curves", arrays)
