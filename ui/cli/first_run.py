"""What an online run does unasked: it fetches the packs that are due, and once advises on the services.

Run as a program, this module is the background process that fetches them. That process outlives the
command which started it, so even someone who only ever runs `ask` ends up with the packs.
"""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.settings import Settings
from assistant.sources import open_sources
from retrieval.sources.packs.first_run import due
from retrieval.text import Text
from ui.render.terminal import printable

POLL_SECONDS, NICENESS = 1, 10
PROGRESS_BAR = re.compile(r"[^\n]*\r(?!\n)")


class Background:
    """The background process of one data folder. What it prints goes to a log, which later runs pass on."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "packs"
        self.log, self._shown = self.folder / "background.log", self.folder / "background.shown"
        self.lock = FileLock(self.folder / "background.lock")

    def is_running(self) -> bool:
        with suppress(Timeout), self.lock.acquire(blocking=False):
            return False
        return True

    def start(self, settings: Settings, names: list[str]) -> subprocess.Popen[bytes]:
        arguments = [str(settings.data_dir), settings.mirror, *names]
        self._shown.unlink(missing_ok=True)
        self.log.write_bytes(b"")
        # It shares no stream with this process, as a caller that reads one would wait for both to end.
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-m", "ui.cli.first_run", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )

    def relay(self, with_progress: bool = False) -> None:
        """Print what is new in the log."""
        with suppress(OSError, ValueError):
            shown = int(self._shown.read_text()) if self._shown.exists() else 0
            new = self.log.read_bytes()[shown:]
            if new := new if with_progress else new[: new.rfind(b"\n") + 1]:
                self._shown.write_text(str(shown + len(new)))
                text = new.decode(errors="replace")
                print(
                    text if with_progress else PROGRESS_BAR.sub("", text), end="", file=sys.stderr, flush=True
                )

    def follow(self, process: subprocess.Popen[bytes] | None) -> None:
        """Pass the log on until the fetching ends."""
        while (process and process.poll() is None) or self.is_running():
            time.sleep(POLL_SECONDS)
            self.relay(with_progress=sys.stderr.isatty())
        self.relay()


def fetch_in_background(settings: Settings, follow: bool) -> None:
    """Start on the packs that are due. With `follow`, their progress is shown while this process lives."""
    background, process = Background(settings.data_dir), None
    background.relay()
    if not (names := due(settings.data_dir, settings.without)):
        return
    background.folder.mkdir(parents=True, exist_ok=True)
    if not background.is_running():
        process = background.start(settings, names)
        print(Text("packs.background.started", names=tuple(names)), file=sys.stderr)
    if follow:
        threading.Thread(target=background.follow, args=(process,), daemon=True).start()


def fetch_first(settings: Settings) -> None:
    """Wait for the packs that are due, so that all the rows of a table are answered on the same evidence."""
    if names := due(settings.data_dir, settings.without):
        print(Text("packs.background.first", names=tuple(names)), file=sys.stderr)
        _fetch(settings, names)


def advise_once(settings: Settings) -> None:
    """Show what the services advise, such as giving --contact, the first time that they are used."""
    if not (advised := settings.data_dir / "cache" / "advised").exists():
        for advice in filter(
            None, (service.advice() for service in open_sources(settings).services.values())
        ):
            print(printable(str(advice)), file=sys.stderr)
            advised.parent.mkdir(exist_ok=True)
            advised.touch()


def _fetch(settings: Settings, names: list[str]) -> None:
    from ui.cli.packs import fetch_due  # Its HTTP client is slow to import.

    fetch_due(settings, names)


def main(data_dir: str, mirror: str, *names: str) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    settings = Settings(data_dir=Path(data_dir), mirror=mirror)
    with suppress(Timeout), Background(settings.data_dir).lock.acquire(timeout=POLL_SECONDS):
        _fetch(settings, list(names))


if __name__ == "__main__":
    main(*sys.argv[1:])
