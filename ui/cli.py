"""The `surefinch` command. Heavy imports wait until a command runs, so that --help is instant."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from assistant.settings import Settings
from retrieval.errors import UnusableInputError

SWITCH = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UnusableInputError(f"{message[0].upper()}{message[1:]}. See “{self.prog} --help”.")


def option(parser: argparse.ArgumentParser, name: str, text: str, default: Any, **more: Any) -> None:
    """Add an option that SUREFINCH_NAME can also set."""
    variable = f"SUREFINCH_{name.upper().replace('-', '_')}"
    value = os.environ.get(variable, "").strip()
    if isinstance(default, bool):
        if value and value.lower() not in SWITCH:
            raise UnusableInputError(f"{variable} must be 1 or 0, not “{value}”.")
        parser.add_argument(
            f"--{name}", action="store_true", default=SWITCH.get(value.lower(), default), help=text
        )
    else:
        text += "" if default in (None, "") else f" (default: {default})"
        parser.add_argument(
            f"--{name}", default=value or default, required=default is None and not value, help=text, **more
        )


def number(text: str) -> float:
    return float(text)


def path(text: str) -> Path:
    return Path(text).expanduser()


def build_parser() -> Parser:
    defaults = Settings()
    shared = Parser(add_help=False)
    option(
        shared,
        "threshold",
        "answer only when at least this sure, from 0 to 1",
        defaults.threshold,
        type=number,
        metavar="T",
    )
    option(
        shared,
        "min-threshold",
        "let no page, request or option go below this",
        defaults.min_threshold,
        type=number,
        metavar="T",
    )
    option(shared, "quick", "use no generative language model", False)
    option(shared, "offline", "call no data service; model weights still download on first use", False)
    option(
        shared, "model", "a Hugging Face name or folder that has a profile", defaults.model, metavar="NAME"
    )
    option(
        shared,
        "data-dir",
        "where indexes and your own profiles are kept",
        defaults.data_dir,
        type=path,
        metavar="DIR",
    )
    option(
        shared, "chroma", "the address of a Chroma server, in place of the embedded one", "", metavar="URL"
    )

    parser = Parser(
        prog="surefinch",
        description="Ask about animals, plants and fungi. With no command, open the chat.",
        epilog="Options follow the command. Each has an environment variable, such as SUREFINCH_THRESHOLD.",
        parents=[shared],
    )
    option(parser, "host", "the address that the chat listens on", "127.0.0.1")
    option(parser, "port", "its port", 7860, type=int)
    option(parser, "no-browser", "do not open the chat in a browser", False)
    parser.set_defaults(run=chat)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")

    command = commands.add_parser("ask", parents=[shared], help="answer one message")
    command.add_argument("message", nargs="+", metavar="MESSAGE")
    option(command, "json", "print one JSON object", False)
    command.set_defaults(run=ask)

    command = commands.add_parser("batch", parents=[shared], help="answer a table of questions")
    command.add_argument("input", type=path, metavar="INPUT", help="CSV, TSV, xlsx or JSON Lines")
    option(command, "out", "the file to write, ending in .csv or .jsonl", None, type=path, metavar="FILE")
    option(
        command,
        "prior",
        "the share of pairs expected to be present",
        defaults.prior,
        type=number,
        metavar="P",
    )
    option(command, "ray", "share the work over the Ray cluster at this address", "", metavar="ADDRESS")
    command.set_defaults(run=batch)

    command = commands.add_parser("map", parents=[shared], help="draw where a species or group lives")
    command.add_argument("species", nargs="+", metavar="SPECIES")
    option(
        command,
        "out",
        "the file to write: .png, .svg, .csv, .geojson or .html",
        None,
        type=path,
        metavar="FILE",
    )
    option(command, "within", "a region, country or US state, in place of the world", "", metavar="PLACE")
    option(command, "by", "the units to draw", "", choices=("country", "state", "county"))
    option(command, "records", "a table of known records to lay on top", "", metavar="FILE")
    option(command, "refine", "ask the language model about each place; Ctrl+C keeps what is done", False)
    command.set_defaults(run=draw_map)

    command = commands.add_parser("brief", parents=[shared], help="write a confidence-labelled brief")
    command.add_argument(
        "topic", nargs="+", metavar="TOPIC", help="a request in words, or a table of species"
    )
    option(command, "out", "the file to write: .html, .docx or .csv", None, type=path, metavar="FILE")
    option(command, "within", "the place that it is about", "", metavar="PLACE")
    command.set_defaults(run=write_brief)

    command = commands.add_parser("refit", parents=[shared], help="fit profiles from labelled data")
    command.add_argument(
        "data", type=path, metavar="DATA", help="a folder that holds fit/, checklists/ and questions/"
    )
    command.add_argument(
        "--out", type=path, metavar="DIR", help="where to write them (default: profiles/ in the data folder)"
    )
    command.add_argument(
        "--readings", type=path, metavar="FILE", help="stored model readings to use and add to"
    )
    command.add_argument("--only", choices=("occurrence", "questions"), help="fit just these profiles")
    command.set_defaults(run=refit)
    return parser


def chat(arguments: argparse.Namespace, settings: Settings) -> None:
    from ui.chat import serve

    serve(settings, arguments.host, arguments.port, open_browser=not arguments.no_browser)


def ask(arguments: argparse.Namespace, settings: Settings) -> None:
    from assistant.agent import Agent
    from assistant.reading.reader import checked_message
    from assistant.rows import record
    from ui.terminal import describe

    message = " ".join(arguments.message)
    checked_message(message)
    verdicts = Agent(settings).ask(message)
    if arguments.json:
        print(record({"message": message}, verdicts))
    else:
        print("\n\n".join(describe(verdict, settings.allowed()) for verdict in verdicts))


def batch(arguments: argparse.Namespace, settings: Settings) -> None:
    from assistant.batch import run_batch

    outcomes = run_batch(arguments.input, arguments.out, settings, arguments.ray)
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    print(f"Wrote {arguments.out}: {counts or 'no rows'}.", file=sys.stderr)


def draw_map(arguments: argparse.Namespace, settings: Settings) -> None:
    from ui import file_commands

    file_commands.draw_map(arguments, settings)


def write_brief(arguments: argparse.Namespace, settings: Settings) -> None:
    from ui import file_commands

    file_commands.write_brief(arguments, settings)


def refit(arguments: argparse.Namespace, settings: Settings) -> None:
    from assistant.refitting import refit_all

    out = arguments.out or settings.data_dir / "profiles"
    readings = arguments.readings or settings.data_dir / "readings.jsonl"
    for written in refit_all(arguments.data, out, readings, arguments.only, settings):
        print(f"Wrote {written}.", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", GRADIO_ANALYTICS_ENABLED="False")
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = build_parser().parse_args(argv)
        if (
            arguments.command and argv[0] != arguments.command
        ):  # Its own defaults would silently replace them.
            raise UnusableInputError(f"Options follow the command: surefinch {arguments.command} … {argv[0]}")
        given = {
            field.name: getattr(arguments, field.name)
            for field in fields(Settings)
            if field.name in arguments
        }
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        arguments.run(arguments, Settings(**given))
    except (UnusableInputError, OSError) as error:
        print(f"surefinch: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nsurefinch: Stopped.", file=sys.stderr)
        return 130
    return 0
