"""Surefinch from Python: `surefinch.Agent().ask("Do lions live in Kenya?")`. See docs/api.md."""

from assistant.agent import Agent
from assistant.settings import Settings
from assistant.verdict import Outcome, Verdict
from retrieval.errors import UnusableInputError
from ui.exports.files import export

__all__ = ["Agent", "Outcome", "Settings", "UnusableInputError", "Verdict", "export"]
