"""The `import` and `doctor` commands."""

from argparse import Namespace

from assistant.settings import Settings
from assistant.wording import SAY
from retrieval.errors import UnusableInputError
from retrieval.library import Library
from retrieval.places.gazetteer import COUNTED_LEVELS, Place
from retrieval.resolution import Unresolved
from retrieval.sources.imports.contents import ImportKind
from retrieval.sources.imports.importer import import_file
from retrieval.sources.imports.store import REPLACED, open_imports
from retrieval.sources.imports.stored import Import
from ui.render.terminal import printable

MARKS = {True: "ok", False: "FAIL", None: "-"}


def import_files(arguments: Namespace, settings: Settings) -> None:
    """A file that cannot be used does not stop the others."""
    if not (arguments.files or arguments.list or arguments.remove):
        raise UnusableInputError("Give a file to import, or --list, or --remove ID.")
    imports, faults = open_imports(settings.data_dir), []
    library = imports.library
    if arguments.remove:
        print(f"Removed {imports.remove(arguments.remove).stem}.")
    kind, within = ImportKind(arguments.kind) if arguments.kind else None, _place(arguments.within, library)
    for path in arguments.files:
        try:
            stored, new, replaced = import_file(path, imports, kind, within, arguments.keep)
            print(printable(f"{'Imported' if new else 'Already imported'} {_line(stored)}"))
            for old in replaced:
                aside = old.path.parent / REPLACED
                print(
                    printable(
                        f"It replaces the {old.name} of {old.date} (id {old.id}), which is now in {aside}."
                    )
                )
        except UnusableInputError as error:
            faults.append(str(error))
    if arguments.list:
        print("\n".join(printable(_line(stored)) for stored in imports.current()) or "Nothing is imported.")
    if faults:
        raise UnusableInputError(" ".join(faults))


def _line(stored: Import) -> str:
    advice = f" {SAY['outside']['outdated'].format(name=stored.name)}" if stored.is_outdated else ""
    return f"{stored.name} (id {stored.id}, {stored.date}): {stored.summary}{advice}"


def _place(text: str, library: Library) -> Place | None:
    if not text:
        return None
    found = library.places.resolve(text)
    if isinstance(found, Unresolved):
        raise UnusableInputError(f"{found.question} {'; '.join(found.choices)}".strip())
    if found.value.level not in COUNTED_LEVELS:
        raise UnusableInputError("--within takes a country, a state or a US county.")
    return found.value


def doctor(_arguments: Namespace, settings: Settings) -> None:
    from assistant.doctor import checkup

    for check in checkup(settings):
        print(printable(f"{MARKS[check.works]:<5}{check.name}: {check.detail}"), flush=True)
