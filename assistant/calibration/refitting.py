"""Fitting every profile that a folder of labelled data allows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from assistant.calibration.questions import open_claim
from assistant.pipelines.pipeline import LazyLanguageModel
from assistant.settings import Settings
from assistant.sources import open_sources
from measures.open_qa.extraction import Extractor
from measures.open_qa.passage_models import PassageModels
from measures.open_qa.question import Question
from measures.training.refit import refit
from measures.training.refit_answers import refit_answers
from retrieval.documents.search import Documents
from retrieval.library import open_library
from retrieval.sources import IMPORTS


def refit_all(data: Path, out: Path, readings: Path, only: str | None, settings: Settings) -> Iterator[Path]:
    """Yield the path of each profile as it is written. `only` is "occurrence" or "questions"."""
    library, name = open_library(settings.data_dir), "" if settings.quick else settings.model_id
    load = LazyLanguageModel(settings)
    questions = data / "questions" / "fit.jsonl"

    def question_in(message: str) -> Question | None:
        claim = open_claim(message, library)
        return claim.question if claim else None

    if only in (None, "occurrence"):
        # The user's imports may be where the labels came from, so only the packs are evidence.
        packs = open_sources(replace(settings, offline=True, without=(*settings.without, IMPORTS)))
        yield from refit(data, out, packs, name, load, readings)
    if only == "questions" or (only is None and questions.exists()):
        documents = Documents(library.taxonomy, settings.data_dir, settings.chroma)
        extractor, drafts = Extractor(documents, PassageModels()), settings.data_dir / "drafts.jsonl"
        yield from refit_answers(questions, out, question_in, extractor, name, load, drafts)
