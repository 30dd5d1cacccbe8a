"""`python -m ui` is the `surefinch` command."""

from ui.cli import run

run()
