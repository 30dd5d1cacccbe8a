"""The `import` and `doctor` commands."""

from argparse import Namespace

from assistant.settings import Settings
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import COUNTED_LEVELS, Place
from retrieval.resolution import Unresolved
from retrieval.sources.imports.contents import ImportKind
from retrieval.sources.imports.importer import import_file
from retrieval.sources.imports.store import REPLACED, open_imports
from retrieval.sources.imports.stored import Import
from retrieval.text import Text, joined
from ui.render.terminal import printable

MARKS = {True: Text("imports.check.works"), False: Text("imports.check.fails"), None: "-"}


def import_files(arguments: Namespace, settings: Settings) -> None:
    """Remove, add and list imports, in that order. A file that cannot be used does not stop the others."""
    if not (arguments.files or arguments.list or arguments.remove):
        raise UnusableInputError(Text("imports.command.nothing_to_do"))
    imports, faults = open_imports(settings.data_dir), []
    if arguments.remove:
        _print(Text("imports.command.removed", id=imports.remove(arguments.remove).stem))
    kind = ImportKind(arguments.kind) if arguments.kind else None
    within = _place(arguments.within, imports.library) if arguments.within else None
    for path in arguments.files:
        try:
            stored, is_new, replaced = import_file(path, imports, kind, within, arguments.keep)
        except UnusableInputError as error:
            faults.append(error.text)
            continue
        _print(Text("imports.command.imported" if is_new else "imports.command.repeat", entry=_entry(stored)))
        folder = imports.folder / REPLACED
        for old in replaced:
            _print(Text("imports.command.replaces", name=old.name, date=old.date, id=old.id, folder=folder))
    if arguments.list:
        for line in [_entry(stored) for stored in imports.current()] or [Text("imports.command.none")]:
            _print(line)
    if fault := joined(*faults):
        raise UnusableInputError(fault)


def _print(line: object) -> None:
    print(printable(str(line)), flush=True)


def _entry(stored: Import) -> Text | None:
    entry = Text(
        "imports.command.entry", name=stored.name, id=stored.id, date=stored.date, summary=stored.summary
    )
    return joined(entry, Text("imports.outdated", name=stored.name) if stored.is_outdated else None)


def _place(name: str, library: Library) -> Place:
    found = library.places.resolve(name)
    if isinstance(found, Unresolved):
        offer = Text("imports.command.within_choices", question=found.question, choices=found.choices)
        raise UnusableInputError(offer if found.choices else found.question)
    if found.value.level not in COUNTED_LEVELS:
        raise UnusableInputError(Text("imports.command.within_level"))
    return found.value


def doctor(_arguments: Namespace, settings: Settings) -> None:
    from assistant.doctor import checkup

    for check in checkup(settings):
        _print(f"{MARKS[check.works]!s:<5}{check.name}: {check.detail}")
