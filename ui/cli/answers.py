"""The `ask` and `batch` commands."""

import sys
from argparse import Namespace

from assistant.agent import Agent
from assistant.batch.checkpointed import run_batch
from assistant.batch.rows import record
from assistant.parsing.parser import checked_message
from assistant.settings import Settings
from retrieval.text import Text, joined
from ui.render.terminal import describe, printable


def ask(arguments: Namespace, settings: Settings) -> None:
    message = " ".join(arguments.message)
    checked_message(message)  # Before the agent, which takes a while to start.
    verdicts = Agent(settings).ask(message)
    if arguments.json:
        print(record({"message": message}, verdicts))
    else:
        print("\n\n".join(map(describe, verdicts)))


def batch(arguments: Namespace, settings: Settings) -> None:
    outcomes, skipped = run_batch(
        arguments.input, arguments.out, settings, arguments.ray, arguments.ray_services
    )
    counts = tuple(Text(f"terminal.outcomes.{name}", count=count) for name, count in outcomes.most_common())
    key = "terminal.wrote.batch" if counts else "terminal.wrote.empty_batch"
    print(printable(str(joined(Text(key, path=arguments.out, outcomes=counts), *skipped))), file=sys.stderr)
