"""The `surefinch` command and its options. Each command's module is imported only when it runs."""

import argparse
import atexit
import gc
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

from assistant.settings import SERVICES, SOURCES, Settings
from retrieval.errors import UnusableInputError
from retrieval.sources import NOTES
from retrieval.sources.packs.catalogue import CATALOGUE
from retrieval.text import Text

SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)
TABLE_COMMANDS, SHORT_COMMANDS = ("batch", "calibrate", "evaluate"), ("ask", "map", "brief")
REQUIRED = None
"""In place of an option's default."""


class CommandParser(argparse.ArgumentParser):
    """A parser whose options fall back on environment variables, and whose errors are one line."""

    def error(self, message: str) -> NoReturn:
        raise UnusableInputError(Text("terminal.errors.usage", cause=message, command=self.prog))

    def option(self, form: str, text: str, default: Any = "", read: Callable[[str], Any] = str) -> None:
        """Add an option that SUREFINCH_NAME can also set. `form` is "name" for a switch, or "name VALUE"."""
        name, _, metavar = form.partition(" ")
        variable = f"SUREFINCH_{name.upper().replace('-', '_')}"
        value = os.environ.get(variable, "").strip()
        if not metavar:
            if value and value.lower() not in SWITCH:
                raise UnusableInputError(Text("terminal.errors.switch", variable=variable, value=value))
            self.add_argument(
                f"--{name}", action="store_true", default=SWITCH.get(value.lower(), False), help=text
            )
            return
        text += f" (default: {default})" if default else ""
        more: dict[str, Any] = {"default": value or default, "required": default is REQUIRED and not value}
        self.add_argument(f"--{name}", type=read, metavar=metavar, help=text, **more)


# argparse names these in its errors, as in "invalid number value".
def number(text: str) -> float:
    return float(text)


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def path(text: str) -> Path:
    return Path(text).expanduser()


def names(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^,\s]+", text.lower()))


def one_of(choices: tuple[str, ...], text: str) -> str:
    """In place of argparse's `choices`, which would not check a value from the environment."""
    if text and text not in choices:
        raise argparse.ArgumentTypeError(Text("terminal.errors.choice", value=text, choices=choices))
    return text


def shared_options() -> CommandParser:
    """The options that every command takes. Each is a field of `Settings`."""
    defaults, shared = Settings(), CommandParser(add_help=False)
    shared.option(
        "threshold T", "answer only when at least this sure, from 0 to 1", defaults.threshold, number
    )
    shared.option("min-threshold T", "let no page, request or option go below this", 0, number)
    shared.option("quick", "use no generative language model")
    shared.option("model NAME", "a Hugging Face name or folder, or openai:NAME", defaults.model)
    shared.option("base-url URL", "the OpenAI-compatible server of an openai: model")
    shared.option(
        "offline", "call no data service and download no pack; model weights still download on first use"
    )
    shared.option(
        "without SOURCES", f"switch off some of {','.join((*SOURCES, NOTES))}, or a pack", "", names
    )
    shared.option("mirror DIR_OR_URL", "take the packs' files from here, even with --offline")
    shared.option("manual-packs", "fetch no pack unless `surefinch packs` is told to")
    for service in SERVICES:
        shared.option(f"{service}-url URL", "a mirror, in place of the public service")
    shared.option("contact ADDRESS", "how the services can reach whoever runs this")
    shared.option(
        "data-dir DIR", "where packs, imports, profiles and caches are kept", defaults.data_dir, path
    )
    shared.option("chroma URL", "the address of a Chroma server, in place of the embedded one")
    return shared


def build_parser() -> CommandParser:
    shared = shared_options()
    parser = CommandParser(
        prog="surefinch",
        description="Ask about animals, plants and fungi. With no command, open the chat.",
        epilog="Options follow the command. Each has an environment variable, such as SUREFINCH_THRESHOLD.",
        parents=[shared],
    )
    parser.option("host ADDRESS", "the address that the chat listens on", "127.0.0.1")
    parser.option("port PORT", "the port that the chat listens on", 7860, int)
    parser.option(
        "login USER:PASSWORD", "ask visitors to log in; needed beyond this machine, unless --public"
    )
    parser.option("public", "let anyone who can reach --host use the chat, with no login")
    parser.option("no-browser", "do not open the chat in a browser")
    parser.set_defaults(run="ui.web.chat:serve")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")

    def command(name: str, text: str, run: str) -> CommandParser:
        added = commands.add_parser(name, parents=[shared], help=text, description=f"{text.capitalize()}.")
        added.set_defaults(run=f"ui.cli.{run}")
        return added

    ask = command("ask", "answer one message", "answers:ask")
    ask.add_argument("message", nargs="+", metavar="MESSAGE")
    ask.option("json", "print one JSON object")

    batch = command("batch", "answer a table of questions", "answers:batch")
    batch.add_argument("input", type=path, metavar="INPUT", help="CSV, TSV, xlsx or JSON Lines")
    batch.option("out FILE", "the file to write, ending in .csv or .jsonl", REQUIRED, path)
    batch.option("prior P", "the share of pairs expected to be present", Settings.prior, number)
    batch.option("ray ADDRESS", "share the work over the Ray cluster at this address")
    batch.option("ray-services", "let the cluster's workers ask the public web services")

    draw = command("map", "draw where a species or group lives", "files:draw_map")
    draw.add_argument("species", nargs="+", metavar="SPECIES")
    draw.option("out FILE", "the file to write: .png, .svg, .csv, .geojson or .html", REQUIRED, path)
    draw.option("within PLACE", "a region, country or US state, in place of the world")
    draw.option("by UNITS", "country, state or county", read=partial(one_of, ("country", "state", "county")))
    draw.option("records FILE", "a table of known records to lay on top, in place of the imported ones")
    draw.option("refine", "ask the language model about each place; Ctrl+C keeps what is done")

    brief = command("brief", "write a confidence-labelled brief", "files:write_brief")
    brief.add_argument("topic", nargs="+", metavar="TOPIC", help="a request in words, or a table of species")
    brief.option("out FILE", "the file to write: .html, .docx or .csv", REQUIRED, path)
    brief.option("within PLACE", "the place that it is about")

    importer = command("import", "import records, checklists, names or documents", "admin:import_files")
    importer.add_argument("files", type=path, nargs="*", metavar="FILE")
    importer.add_argument("--list", action="store_true", help="show what is imported")
    importer.add_argument("--remove", metavar="ID", help="remove one import, by its id or its file's name")
    importer.add_argument(
        "--keep", action="store_true", help="keep an earlier import of a file of the same name"
    )
    kinds = ("records", "checklist", "names", "document")
    importer.option("kind KIND", f"{', '.join(kinds)}; if the columns mislead", read=partial(one_of, kinds))
    importer.add_argument("--within", metavar="PLACE", help="the place of rows that name none")

    packs = command("packs", "list, add, update or remove open checklists", "packs:packs")
    actions = ("list", "add", "update", "remove")
    packs.add_argument("action", nargs="?", choices=actions, metavar="ACTION", help=", ".join(actions))
    packs.add_argument("names", nargs="*", type=str.lower, metavar="NAME", help=", ".join(CATALOGUE))

    calibrate = command("calibrate", "fit a profile for your model and sources", "profiles:calibrate")
    about = "labelled pairs, questions with gold answers, or a profile to renew (default: pairs from iDigBio)"
    calibrate.add_argument("labelled", type=path, nargs="?", metavar="LABELLED", help=about)
    evaluate = command("evaluate", "score the profiles on labelled pairs", "profiles:evaluate")
    evaluate.add_argument("labelled", type=path, metavar="LABELLED", help="labelled pairs")
    evaluate.option("out FILE", "the report to write: .html or .md", "evaluation.html", path)
    for scorer in (calibrate, evaluate):
        scorer.option("limit N", "the most rows to use (default: 1,500, or 20,000 with --quick)", 0, count)
        scorer.option("labels-from-records", "a pair's own records made its label, so are no measure")
        scorer.option("draw-absences", "the table is a whole checklist: take what it leaves out as absent")
        scorer.option("yes", "spend the calls to a remote model without asking")

    command("doctor", "try each service and model, and say what works", "admin:doctor")

    refit = command("refit", "fit the shipped profiles again", "profiles:refit")
    refit.add_argument(
        "data", type=path, metavar="DATA", help="a folder with fit/, checklists/ and questions/"
    )
    refit.add_argument(
        "--out", type=path, metavar="DIR", help="where to write them (default: the data folder)"
    )
    refit.add_argument(
        "--readings", type=path, metavar="FILE", help="stored model readings to use and add to"
    )
    refit.add_argument("--only", choices=("occurrence", "questions"), help="fit just these profiles")
    return parser


def run() -> NoReturn:
    """The process's entry point. It holds the garbage collector back, to start and exit faster."""
    gc.set_threshold(200_000)
    # Triton, which PyTorch imports, would report frozen objects as leaks once all else has exited.
    atexit.register(os.dup2, os.open(os.devnull, os.O_WRONLY), 2)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, or 2 for unusable input, or 130 after Ctrl+C."""
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", GRADIO_ANALYTICS_ENABLED="False")
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = build_parser().parse_args(argv)
        command = arguments.command
        if command and argv[0] != command:  # The command's defaults would silently replace such options.
            raise UnusableInputError(Text("terminal.errors.option_first", command=command, option=argv[0]))
        given = {f.name: getattr(arguments, f.name) for f in fields(Settings) if f.name in arguments}
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        _run(arguments, Settings(**given))
    except (UnusableInputError, OSError) as error:
        print(Text("terminal.errors.line", error=" ".join(str(error).split())), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(file=sys.stderr)  # The terminal has echoed ^C.
        print(Text("terminal.errors.line", error=Text("terminal.errors.stopped")), file=sys.stderr)
        return 130
    return 0


def _run(arguments: argparse.Namespace, settings: Settings) -> None:
    """Run a command. One that answers questions also fetches any packs that are due.

    The chat does so in the background, a table waits for them, and a short command starts on them last.
    """
    work, command = resolve_name(arguments.run), arguments.command
    if command in SHORT_COMMANDS:
        work(arguments, settings)
    if settings.may_download and command in (None, *SHORT_COMMANDS, *TABLE_COMMANDS):
        from ui.cli import first_run

        with suppress(OSError):  # A data folder that cannot be written to still answers from what it has.
            if settings.fetches_packs and command in TABLE_COMMANDS:
                first_run.fetch_first(settings)
            elif settings.fetches_packs:
                first_run.fetch_in_background(settings, follow=command is None)
            if not settings.offline and command not in TABLE_COMMANDS:
                first_run.advise_once(settings)
    if command not in SHORT_COMMANDS:
        work(arguments, settings)
