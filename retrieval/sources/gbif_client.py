"""What every call to GBIF shares. Keys belong to one checklist, and under another give a false zero."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

HOME = "https://api.gbif.org"
CATALOGUE_OF_LIFE = "7ddf754f-d193-4cc9-b351-99906754a03b"
BACKBONE = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
"""Frozen, but the only one whose keys the calls for common names and distributions take."""


@cache
def pygbif() -> Any:
    """It is slow to import, and would otherwise set the whole process to log every request."""
    guard = logging.NullHandler()
    logging.root.addHandler(guard)
    import pygbif as library

    logging.root.removeHandler(guard)
    warnings.filterwarnings("ignore", r"name_(lookup|usage)\(\) primarily", DeprecationWarning)
    return library


def call(function: str, **fixed: Any) -> Callable[..., Any]:
    """One of pygbif's functions, looked up only if the cache lacks its reply."""
    return lambda **given: attrgetter(function)(pygbif())(**fixed, **given)
