"""English words of negation: one core, and what each use adds to it. All match lower-case text."""

import re

_CORE = r"\b(?:not|no|never|cannot)\b|n['’]t\b"
NEGATION = re.compile(rf"{_CORE}|\bnon\b")
ABSOLUTE = re.compile(rf"{_CORE}|\b(?:without|lacks?|unable|only|all|always|exclusively)\b")
"""Words that leave no exception, which make a question harder to settle from one sentence."""
DENIAL = re.compile(rf"{_CORE}|\b(?:non|nor|unlike|than|formerly|previously)\b")
"""Words after which a reply names something without giving it as the answer."""
