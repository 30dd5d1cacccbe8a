"""The `map` and `brief` commands."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from assistant.agent import Agent
from assistant.assessment import RangeMap
from assistant.gate import gate
from assistant.map_records import imported_records, read_records
from assistant.pipelines.pipeline import Job
from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from retrieval.storage import check_output, replacing
from retrieval.tables.files import SUFFIXES
from retrieval.text import Text, joined
from ui.exports.files import BRIEF_FORMATS, MAP_FORMATS, export
from ui.render import maps


def draw_map(arguments: Namespace, settings: Settings) -> None:
    table = Path(arguments.records).expanduser() if arguments.records else None
    check_output(arguments.out, [f".{form}" for form in MAP_FORMATS], table)
    if arguments.refine and settings.quick:
        raise UnusableInputError(Text("terminal.errors.refine_quick"))
    agent = Agent(settings)
    claim = agent.map_claim(" ".join(arguments.species), arguments.within, arguments.by)
    records = imported_records(claim.taxon, agent.sources)
    if table and claim.taxon:
        records, report = read_records(table, claim.taxon, agent.library)
        print(report, file=sys.stderr)
    (assessment,) = agent.assess([claim])
    if arguments.refine and isinstance(assessment, RangeMap):
        label, unit = str(Text("terminal.refining.label")), str(Text("terminal.refining.unit"))
        with suppress(KeyboardInterrupt):
            for refined in tqdm(agent.refine(assessment), label, len(assessment.cells), unit=unit):
                assessment = refined
    verdict = gate(assessment, settings.allowed())
    _write(arguments.out, export(verdict, arguments.out.suffix[1:].lower(), settings, records=records))
    wrote = Text("terminal.wrote.file", path=arguments.out)
    print(joined(*verdict.notes, wrote, maps.summary(verdict)), file=sys.stderr)


def write_brief(arguments: Namespace, settings: Settings) -> None:
    words = " ".join(arguments.topic)
    table = Path(words).expanduser() if words.lower().endswith(SUFFIXES) else None
    check_output(arguments.out, [f".{form}" for form in BRIEF_FORMATS], table)
    agent = Agent(settings)
    claim = agent.brief_claim(table or words, arguments.within)
    with tqdm(bar_format="{desc} [{elapsed}]", leave=False) as bar:
        (assessment,) = agent.assess(
            [claim], Job(on_progress=lambda step: bar.set_description_str(str(step)))
        )
    verdict = gate(assessment, settings.allowed())
    _write(arguments.out, export(verdict, arguments.out.suffix[1:].lower(), settings))
    unused = [Text("terminal.wrote.unused_rows", count=len(claim.unused))] if claim.unused else []
    print(Text("terminal.wrote.file", path=arguments.out), verdict.text, *unused, file=sys.stderr)


def _write(out: Path, content: bytes) -> None:
    with replacing(out) as draft:
        draft.write_bytes(content)
