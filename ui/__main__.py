"""`python -m ui` is the `surefinch` command."""

from ui.cli.main import run

run()
