"""The `calibrate`, `evaluate` and `refit` commands."""

import sys
from argparse import Namespace
from functools import partial
from urllib.parse import urlsplit

from assistant.agent import Agent
from assistant.calibration import evaluation, labelled, occurrence
from assistant.calibration.gold import holds_questions, read_gold
from assistant.calibration.measuring import measure_pairs
from assistant.provenance import provenance
from assistant.settings import Settings, is_loopback
from measures.llm.models import HOSTED
from measures.occurrence import profile
from measures.training.measured import MeasuredPairs
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing
from retrieval.text import Text
from ui.render.evaluation import report, table

WITH_MODEL, WITHOUT_MODEL = 1_500, 20_000
"""The default number of pairs to use."""


def _consent(arguments: Namespace, settings: Settings) -> None:
    """Ask before spending on a model. Only a server on another machine can charge."""
    if (
        arguments.yes
        or not settings.model.startswith(HOSTED)
        or is_loopback(urlsplit(settings.base_url).hostname)
    ):
        return
    print(Text("calibration.go_on") if sys.stdin.isatty() else "", end="", file=sys.stderr, flush=True)
    if not (sys.stdin.isatty() and sys.stdin.readline().strip().lower() in ("y", "yes")):
        raise UnusableInputError(Text("calibration.not_spent"))


def _most(arguments: Namespace, settings: Settings) -> int:
    return arguments.limit or (WITHOUT_MODEL if settings.quick and arguments.labelled else WITH_MODEL)


def _measured(arguments: Namespace, agent: Agent, balanced: bool) -> tuple[MeasuredPairs, bool]:
    """The labelled pairs with their measures, and whether a pair's own records can be one."""
    settings, own_records = agent.settings, not arguments.labels_from_records
    most, learned = _most(arguments, settings), agent.occurrence.profiles.learned
    if arguments.labelled:
        pairs = labelled.read_labelled(arguments.labelled, agent.library, arguments.draw_absences)
    else:
        pairs, own_records = labelled.from_idigbio(agent.occurrence.sources, most, learned), False
    pairs = labelled.drawn(labelled.unlearned(pairs, learned), most, balanced)
    measured = measure_pairs(pairs, agent.occurrence, partial(_consent, arguments, settings))
    if own_records and occurrence.follows_records(measured):
        print(Text("calibration.labels_are_records"), file=sys.stderr)
        own_records = False
    if not own_records:
        measured = measured.from_pages(agent.occurrence.profiles.evidence, agent.occurrence.features)
    return measured, own_records


def calibrate(arguments: Namespace, settings: Settings) -> None:
    from assistant.calibration.questions import calibrate_questions

    agent = Agent(settings)
    if arguments.labelled and holds_questions(arguments.labelled):
        consent, rows = partial(_consent, arguments, settings), read_gold(arguments.labelled)
        path, count, comparison = calibrate_questions(
            rows, _most(arguments, settings), agent.open_qa, settings.quick, consent
        )
        key = "calibration.wrote_questions" if comparison.is_better else "calibration.unchanged"
        print(Text(key, path=path, count=count, comparison=comparison.text))
        return
    measured, own_records = _measured(arguments, agent, balanced=True)
    language_model = "" if settings.quick else settings.model_id
    # A profile of format 1 is no rival: it was never tested, and may have seen these rows.
    profiles = agent.occurrence.profiles
    profiles.confidence = [model for model in profiles.confidence if model.tested]
    in_use = evaluation.score_in_use(measured, agent.occurrence).log_odds
    fitted = occurrence.fit(measured, language_model, own_records, in_use)
    if not fitted.comparison.is_better:
        print(Text("calibration.unchanged", comparison=fitted.comparison.text))
        return
    path = settings.data_dir / "profiles" / profile.calibrated_file(fitted.model)
    fitted.save(path, profiles.evidence_file)
    facts = {"path": path, "count": len(measured.pairs), "domains": tuple(fitted.model.domains or ())}
    scores = {"accuracy": fitted.scores.accuracy, "answered": fitted.scores.answered(settings.allowed())}
    print(Text("calibration.wrote_pairs", **facts, **scores, comparison=fitted.comparison.text))


def evaluate(arguments: Namespace, settings: Settings) -> None:
    check_output(arguments.out, (".html", ".md"), arguments.labelled)
    agent = Agent(settings)
    measured, own_records = _measured(arguments, agent, balanced=False)
    scored = evaluation.evaluate(measured, agent.occurrence, own_records)
    as_page = arguments.out.suffix.lower() == ".html"
    with replacing(arguments.out) as draft:
        text = (
            report(scored, arguments.labelled.name, provenance(settings)) if as_page else f"{table(scored)}\n"
        )
        draft.write_text(text, encoding="utf-8")
    print(table(scored))
    print(Text("calibration.wrote", path=arguments.out), file=sys.stderr)


def refit(arguments: Namespace, settings: Settings) -> None:
    from assistant.calibration.refitting import refit_all

    out = arguments.out or settings.data_dir / "profiles"
    readings = arguments.readings or settings.data_dir / "readings.jsonl"
    for written in refit_all(arguments.data, out, readings, arguments.only, settings):
        print(Text("calibration.wrote", path=written), file=sys.stderr)
