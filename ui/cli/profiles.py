"""The `calibrate`, `evaluate` and `refit` commands."""

import sys
from argparse import Namespace
from functools import partial
from urllib.parse import urlsplit

from assistant.agent import Agent
from assistant.calibration import evaluation, labelled, occurrence
from assistant.calibration.observed import Observed
from assistant.calibration.observing import observe
from assistant.provenance import provenance
from assistant.pipelines.occurrence.scoring import Step
from assistant.settings import Settings, is_loopback
from measures.llm.models import HOSTED
from measures.occurrence import profile
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing
from ui.render.evaluation import report, table

WITH_MODEL, WITHOUT_MODEL = 1_500, 20_000
KEPT = "Nothing was changed, as the new profile did no better."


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


def _observed(arguments: Namespace, agent: Agent, balanced: bool) -> tuple[Observed, bool]:
    """The labelled pairs with their measures, and whether a pair's own records can be one."""
    settings, own_records = agent.settings, not arguments.labels_from_records
    most, learned = _most(arguments, settings), agent.occurrence.profiles.learned
    if arguments.labelled:
        pairs = labelled.read_labelled(arguments.labelled, agent.library, arguments.draw_absences)
    else:
        pairs, own_records = labelled.from_idigbio(agent.occurrence.sources, most, learned), False
    pairs = labelled.drawn(labelled.unlearned(pairs, learned), most, balanced)
    observed = observe(pairs, agent.occurrence, partial(_consent, arguments, settings))
    if own_records and occurrence.follows_records(observed):
        print(
            "The labels repeat what the sources hold, so a pair's own records are no measure.",
            file=sys.stderr,
        )
        own_records = False
    return observed, own_records


def calibrate(arguments: Namespace, settings: Settings) -> None:
    from assistant.calibration.questions import calibrate_questions, holds_questions, read_gold

    agent = Agent(settings)
    if arguments.labelled and holds_questions(arguments.labelled):
        consent, rows = partial(_consent, arguments, settings), read_gold(arguments.labelled)
        path, count, comparison = calibrate_questions(
            rows, _most(arguments, settings), agent.open_qa, settings.quick, consent
        )
        print(f"Wrote {path}, from {count:,} questions." if comparison.is_better else KEPT, comparison)
        return
    observed, own_records = _observed(arguments, agent, balanced=True)
    language_model = "" if settings.quick else settings.model_id
    # A profile of format 1 is no rival: it was never tested, and may have seen these rows.
    profiles = agent.occurrence.profiles
    profiles.confidence = [model for model in profiles.confidence if model.tested]
    standing = evaluation.as_they_stand(observed, agent.occurrence)
    fitted = occurrence.fit(
        observed,
        language_model,
        own_records,
        standing.log_odds if own_records else standing.after[Step.OBJECTIONS],
    )
    if not fitted.comparison.is_better:
        print(KEPT, fitted.comparison)
        return
    fitted.save(
        path := settings.data_dir / "profiles" / profile.calibrated_file(fitted.model), profiles.evidence_file
    )
    print(
        f"Wrote {path}, from {len(observed.pairs):,} pairs. "
        f"It covers {', '.join(fitted.model.domains or ())}. "
        f"Five-fold by species, it is {fitted.scores.accuracy:.0%} right, "
        f"and answers {fitted.scores.answered(settings.allowed()):.0%} at the threshold. {fitted.comparison}"
    )


def evaluate(arguments: Namespace, settings: Settings) -> None:
    check_output(arguments.out, (".html", ".md"), arguments.labelled)
    agent = Agent(settings)
    observed, own_records = _observed(arguments, agent, balanced=False)
    scored = evaluation.evaluate(observed, agent.occurrence, own_records)
    as_page = arguments.out.suffix.lower() == ".html"
    with replacing(arguments.out) as draft:
        text = (
            report(scored, arguments.labelled.name, provenance(settings)) if as_page else f"{table(scored)}\n"
        )
        draft.write_text(text, encoding="utf-8")
    print(table(scored))
    print(f"Wrote {arguments.out}.", file=sys.stderr)


def refit(arguments: Namespace, settings: Settings) -> None:
    from assistant.calibration.refitting import refit_all

    out = arguments.out or settings.data_dir / "profiles"
    readings = arguments.readings or settings.data_dir / "readings.jsonl"
    for written in refit_all(arguments.data, out, readings, arguments.only, settings):
        print(f"Wrote {written}.", file=sys.stderr)
