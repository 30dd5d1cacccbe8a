"""The `ask` and `batch` commands."""

import sys
from argparse import Namespace

from assistant.agent import Agent
from assistant.batch.checkpointed import run_batch
from assistant.batch.rows import record
from assistant.parsing.parser import checked_message
from assistant.settings import Settings
from ui.render.terminal import describe, printable


def ask(arguments: Namespace, settings: Settings) -> None:
    message = " ".join(arguments.message)
    checked_message(message)
    verdicts = Agent(settings).ask(message)
    if arguments.json:
        print(record({"message": message}, verdicts))
    else:
        print("\n\n".join(map(describe, verdicts)))


def batch(arguments: Namespace, settings: Settings) -> None:
    outcomes, skipped = run_batch(arguments.input, arguments.out, settings, arguments.ray)
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    print(
        f"Wrote {arguments.out}: {counts or 'no rows'}.",
        *(printable(str(sheet)) for sheet in skipped),
        file=sys.stderr,
    )
