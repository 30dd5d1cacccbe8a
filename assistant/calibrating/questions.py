"""Calibrating open answers on the user's questions and gold answers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from assistant.agent import Agent
from assistant.answerer import answers_file
from assistant.calibrating.observing import Consent, show_cost
from assistant.claims import Claim
from assistant.reading.context import Context
from assistant.reading.reader import read
from measures.answers import profile
from measures.answers.confidence import strata
from measures.answers.drafts import SAMPLES, Drafter, Request
from measures.fitting.answers import Chosen, Labelled, fit_curves, fit_drafts
from measures.fitting.grading import Gold
from measures.fitting.refit_answers import about, with_drafts
from measures.language.models import HOSTED
from measures.language.store import unread
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.services.web import ServiceDownError
from retrieval.tables.files import open_table
from retrieval.tables.table import Needs

GOLD = Needs(({"question", "gold"},), "“question” and “gold” columns")
FEWEST_QUESTIONS = 60


def open_claim(message: str, library: Library) -> Claim | None:
    with suppress(UnusableInputError):
        first, *_ = read(message, Context(), library)
        return first if first.question and not first.unresolved else None
    return None


def _gold(path: Path) -> Iterator[tuple[str, Gold]]:
    """In a table, a cell's right answers are set apart by "|"."""
    with open_table(path, GOLD) as table:
        for row in (row for row in table.rows if not row.fault):
            answers, wrong = (
                tuple(
                    filter(None, map(str, said if isinstance(said, list) else re.split(r" *\| *", str(said))))
                )
                for said in (row.fields["gold"], row.given.get("wrong") or [])
            )
            within: Any = row.given.get("range")
            if answers:
                yield (
                    row.fields["question"],
                    Gold(answers, wrong, tuple(within) if isinstance(within, list) else None),
                )


def calibrate_questions(path: Path, most: int, agent: Agent, consent: Consent) -> tuple[Path, int]:
    """With a language model, fit its profile. With none, recalibrate the one that needs none."""
    settings, answerer, chosen = agent.settings, agent.answerer, list[Chosen]()
    model = answerer.models[0]
    for text, gold in tqdm(list(_gold(path)), "Finding answers", delay=2):
        claim = open_claim(text, agent.library) if len(chosen) < most else None
        inquiry = answerer.retrieve(claim, answerer.look_around([claim])) if claim else None
        if inquiry and inquiry.found:
            labelled = Labelled(text, inquiry.question, gold, inquiry.found)
            choice = model.choose(inquiry.question, inquiry.found)
            chosen.append(
                Chosen(labelled, choice.seen, choice.margin, labelled.accepts(choice.seen.answer.text))
            )
    if len(chosen) < FEWEST_QUESTIONS or len(np.unique([one.labelled.fold for one in chosen])) < 3:
        raise UnusableInputError(
            f"I found an answer to judge for {len(chosen)} questions of {path.name}. "
            f"It takes at least {FEWEST_QUESTIONS}, on many species."
        )
    folder = settings.data_dir / "profiles"
    if settings.quick:
        forms = tuple({strata(one.seen)[0] for one in chosen})
        kept = {key: curve for key, curve in model.curves.items() if not key.startswith(forms)}
        model = replace(model, curves=kept | dict(fit_curves(chosen)))
        profile.save_answers(model, folder / profile.ANSWERS_FILE, about(chosen, model.curves))
        return folder / profile.ANSWERS_FILE, len(chosen)
    drafts, name = settings.data_dir / "drafts.jsonl", settings.model_id
    if new := unread([Request.about(one.seen.question, one.labelled.found) for one in chosen], name, drafts):
        show_cost([request.prompt for request in new] * 2, SAMPLES, settings.model.startswith(HOSTED))
        consent()

    def drafter() -> Drafter:
        return Drafter(agent.assessor.language_model(), answerer.readers, answerer.documents.embedder)

    try:
        full, judged = fit_drafts(with_drafts(chosen, model, answerer.readers, name, drafts, drafter), name)
    except ServiceDownError as error:
        raise UnusableInputError(f"{error}. Its drafts so far are kept: run this again to go on.") from error
    out = folder / profile.drafts_file(name)
    profile.save_drafts(full, out, answers_file(settings), about(judged, full.curves))
    return out, len(chosen)
