"""The `packs` command."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TextIO

from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from retrieval.sources.packs.catalogue import CATALOGUE, Fetched, PackEntry
from retrieval.sources.packs.first_run import is_due
from retrieval.sources.packs.install import install, remove
from retrieval.sources.packs.store import Packs, open_packs
from retrieval.text import Text
from ui.render.terminal import printable


def packs(arguments: Namespace, settings: Settings) -> None:
    if unknown := [name for name in arguments.names if name not in CATALOGUE]:
        raise UnusableInputError(Text("packs.command.unknown", name=unknown[0], names=tuple(CATALOGUE)))
    entries = [entry for name, entry in CATALOGUE.items() if name in arguments.names]
    if arguments.action in ("add", "update") and not settings.may_download:
        raise UnusableInputError(Text("packs.command.offline"))
    if arguments.action == "remove" and not entries:
        raise UnusableInputError(Text("packs.command.which", example=next(iter(CATALOGUE))))
    store = open_packs(settings.data_dir)
    match arguments.action:
        case "add":
            defaults = [entry for entry in CATALOGUE.values() if entry.fetched is Fetched.BY_DEFAULT]
            _install(store, entries or defaults, settings, update=False)
        case "update":
            installed = [
                entry for name, entry in CATALOGUE.items() if store.folders[name].manifest_file.exists()
            ]
            if missing := [entry for entry in entries if entry not in installed]:
                raise UnusableInputError(Text("packs.command.not_there", name=missing[0].name))
            if not installed:
                _print(Text("packs.command.nothing_to_update"))
            _install(store, entries or installed, settings, update=True)
        case "remove":
            for entry in entries:
                key = "packs.command.removed" if remove(store, entry) else "packs.command.was_absent"
                _print(Text(key, name=entry.name))
        case _:
            _list(store, entries or list(CATALOGUE.values()))


def fetch_due(settings: Settings, names: Sequence[str]) -> None:
    """Fetch packs that nobody asked for by name. Each costs one line on standard error, however it ends."""
    store = open_packs(settings.data_dir)
    for entry in (CATALOGUE[name] for name in names):
        try:
            if is_due(entry, store.folders[entry.name]) and install(
                store, entry, settings.mirror, asked=False
            ):
                _print(_outcome(store, entry, "packs.command.installed"), sys.stderr)
        except UnusableInputError as error:
            _print(error, sys.stderr)


def _install(store: Packs, entries: Sequence[PackEntry], settings: Settings, update: bool) -> None:
    """A pack that cannot be had does not stop the others."""
    faults = []
    for entry in entries:
        if entry.fetched is Fetched.ON_REQUEST:
            _print(Text("packs.command.terms", title=entry.title, terms=entry.terms, name=entry.name))
        try:
            is_new = install(store, entry, settings.mirror, update)
        except UnusableInputError as error:
            faults.append(error.text)
            continue
        _print(_outcome(store, entry, "packs.command.installed" if is_new else "packs.command.unchanged"))
    for fault in faults[:-1]:
        _print(Text("terminal.errors.line", error=fault), sys.stderr)
    if faults:
        raise UnusableInputError(faults[-1])


def _outcome(store: Packs, entry: PackEntry, key: str) -> Text:
    if (pack := store.get(entry.name)) is None:  # Another process has removed it since.
        return Text("packs.command.not_there", name=entry.name)
    facts = {"name": entry.name, "title": entry.title, "edition": pack.origin.edition, "terms": entry.terms}
    return Text(key, count=pack.species_count, **facts)


def _list(store: Packs, entries: Sequence[PackEntry]) -> None:
    rows = [str(Text("packs.list.headings")).split("|"), *(_row(store, entry) for entry in entries)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        _print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    for failure in (store.folders[entry.name].failure for entry in entries):
        if failure.exists():
            _print(failure.read_text("utf-8", "replace"))


def _row(store: Packs, entry: PackEntry) -> list[str]:
    pack, folder = store.get(entry.name), store.folders[entry.name]
    if pack or entry.name in store.faults:
        state = "installed" if pack else "damaged"
    else:
        state = "fetching" if folder.is_busy() else "removed" if folder.removed.exists() else entry.fetched
    size = Text("packs.list.to_download", megabytes=entry.megabytes)
    if on_disk := folder.size():
        size = Text("packs.list.megabytes", megabytes=max(1, on_disk / 1e6))
    edition = pack.origin.edition if pack else entry.edition
    return [entry.name, str(Text(f"packs.list.{state}")), edition, str(size), entry.terms, entry.title]


def _print(line: object, stream: TextIO | None = None) -> None:
    print(printable(" ".join(str(line).split("\n"))), file=stream, flush=True)
