"""pygbif, and GBIF's two taxonomies. A key from one taxonomy gives a false zero under the other."""

import logging
import warnings
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

CATALOGUE_OF_LIFE = "7ddf754f-d193-4cc9-b351-99906754a03b"
BACKBONE = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
"""The older, frozen taxonomy, which is the only one that serves common names and distributions."""


@cache
def pygbif() -> Any:
    """Import pygbif, which is slow, without letting it set the whole process to log every request."""
    guard = logging.NullHandler()
    logging.root.addHandler(guard)
    import pygbif as library

    logging.root.removeHandler(guard)
    warnings.filterwarnings("ignore", r"name_(lookup|usage)\(\) primarily", DeprecationWarning)
    return library


def via_pygbif(function: str, **fixed: Any) -> Callable[..., Any]:
    """One of pygbif's functions, which imports pygbif only when it is called."""
    return lambda **given: attrgetter(function)(pygbif())(**fixed, **given)
