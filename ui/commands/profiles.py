"""The `calibrate`, `evaluate` and `refit` commands."""

import sys
from argparse import Namespace
from functools import partial
from urllib.parse import urlsplit

from assistant.agent import Agent
from assistant.calibrating import evaluation, labelled, occurrence
from assistant.calibrating.observing import observe
from assistant.provenance import provenance
from assistant.settings import Settings, is_loopback
from measures.language.models import HOSTED
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing
from retrieval.tables.files import has_header
from ui.exports.evaluation import report, table

WITH_MODEL, WITHOUT_MODEL = 1_500, 20_000


def _consent(arguments: Namespace, settings: Settings) -> None:
    """Only a server on another machine can charge."""
    if (
        arguments.yes
        or not settings.model.startswith(HOSTED)
        or is_loopback(urlsplit(settings.base_url).hostname)
    ):
        return
    print("Go on? [y/N] " if sys.stdin.isatty() else "", end="", file=sys.stderr, flush=True)
    if not (sys.stdin.isatty() and sys.stdin.readline().strip().lower() in ("y", "yes")):
        raise UnusableInputError("Nothing was spent. Add --yes to go on.")


def _most(arguments: Namespace, settings: Settings) -> int:
    return arguments.limit or (WITHOUT_MODEL if settings.quick and arguments.labelled else WITH_MODEL)


def calibrate(arguments: Namespace, settings: Settings) -> None:
    from assistant.calibrating.questions import GOLD, calibrate_questions

    agent, consent, most = Agent(settings), partial(_consent, arguments, settings), _most(arguments, settings)
    if arguments.labelled and has_header(arguments.labelled, GOLD):
        path, count = calibrate_questions(arguments.labelled, most, agent, consent)
        print(f"Wrote {path}, from {count:,} questions.")
        return
    if arguments.labelled:
        pairs = labelled.read_labelled(arguments.labelled, agent.library)
    else:
        pairs = labelled.from_idigbio(agent.assessor.sources, most)
    observed = observe(labelled.drawn(pairs, most, balanced=True), agent.assessor, consent)
    own_records = bool(arguments.labelled) and not arguments.labels_from_records
    path, scores, domains = occurrence.calibrate(observed, agent.assessor, own_records)
    print(
        f"Wrote {path}, from {len(observed.pairs):,} pairs. It covers {', '.join(domains)}. "
        f"Five-fold by species, it is {scores.accuracy:.0%} right, "
        f"and answers {scores.answered(settings.allowed()):.0%} at the threshold."
    )


def evaluate(arguments: Namespace, settings: Settings) -> None:
    check_output(arguments.out, (".html", ".md"), arguments.labelled)
    agent = Agent(settings)
    pairs = labelled.read_labelled(arguments.labelled, agent.library)
    pairs = labelled.drawn(pairs, _most(arguments, settings), balanced=False)
    observed = observe(pairs, agent.assessor, partial(_consent, arguments, settings))
    scored = evaluation.evaluate(observed, agent.assessor, not arguments.labels_from_records)
    as_page = arguments.out.suffix.lower() == ".html"
    with replacing(arguments.out) as draft:
        text = (
            report(scored, arguments.labelled.name, provenance(settings)) if as_page else f"{table(scored)}\n"
        )
        draft.write_text(text, encoding="utf-8")
    print(table(scored))
    print(f"Wrote {arguments.out}.", file=sys.stderr)


def refit(arguments: Namespace, settings: Settings) -> None:
    from assistant.calibrating.refitting import refit_all

    out = arguments.out or settings.data_dir / "profiles"
    readings = arguments.readings or settings.data_dir / "readings.jsonl"
    for written in refit_all(arguments.data, out, readings, arguments.only, settings):
        print(f"Wrote {written}.", file=sys.stderr)
