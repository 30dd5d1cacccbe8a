"""The catalogue and the code agree, and no sentence is made outside `ui`."""

import ast
import re
import tomllib
from string import Formatter

import pytest

from measures.open_qa.question import TOPICS
from retrieval.text import Text, catalogue, first_few
from tests.conftest import ROOT

LOCALES = ROOT / "ui" / "locales"
PACKAGES = ("ui", "assistant", "measures", "retrieval")
NODES = [
    (path.relative_to(ROOT), node)
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]


def entries(language):
    """The facts that each entry uses, by its key."""

    def flatten(key, entry):
        if isinstance(entry, dict) and not {"one", "other"} <= set(entry):
            for name, inner in entry.items():
                yield from flatten(f"{key}.{name}", inner)
        else:
            forms = entry.values() if isinstance(entry, dict) else [entry]
            facts = {fact for form in forms for _, fact, _, _ in Formatter().parse(form) if fact}
            yield key, facts | ({"count"} if isinstance(entry, dict) else set())

    files = (LOCALES / language).glob("*.toml")
    return dict(pair for p in files for pair in flatten(p.stem, tomllib.loads(p.read_text(encoding="utf-8"))))


ENGLISH = entries("en")


TEMPLATE_KEYS = [
    key
    for path in (ROOT / "ui" / "templates").iterdir()
    for key in re.findall(r'Text\("([\w.]+)"[,)]', path.read_text(encoding="utf-8"))
]


def calls(name):
    return [(path, n) for path, n in NODES if isinstance(n, ast.Call) and ast.unparse(n.func) == name]


def patterns(node):
    """The keys that an expression stands for, as patterns: a literal, either of two, or an f-string."""
    if isinstance(node, ast.IfExp):
        return patterns(node.body) + patterns(node.orelse)
    if not isinstance(node, ast.Constant | ast.JoinedStr):
        return []
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return ["".join(re.escape(part.value) if isinstance(part, ast.Constant) else ".+" for part in parts)]


def test_every_text_has_an_entry_and_gives_the_facts_that_it_uses():
    texts, unfit = calls("Text"), []
    assert len(texts) > 200 and TEMPLATE_KEYS
    assert set(TEMPLATE_KEYS) <= set(ENGLISH)
    for path, call in texts:
        given = {keyword.arg for keyword in call.keywords}
        for pattern in patterns(call.args[0]):
            used = [facts for key, facts in ENGLISH.items() if re.fullmatch(pattern, key)]
            if not any(None in given or facts <= given for facts in used):
                unfit.append(f"{path}:{call.lineno}")
    assert not unfit


def test_no_error_or_output_below_the_interface_is_written_in_the_code():
    for path, call in [*calls("UnusableInputError"), *calls("print")]:
        literals = [arg for arg in call.args if isinstance(arg, ast.Constant | ast.JoinedStr)]
        words = [n.value for arg in literals for n in ast.walk(arg) if isinstance(n, ast.Constant)]
        assert not re.search(r"[a-z] [a-z]", " ".join(map(str, words))), f"{path}:{call.lineno}"


def test_another_language_uses_only_the_keys_and_facts_of_english():
    spanish = entries("es")
    assert spanish and all(facts <= ENGLISH[key] for key, facts in spanish.items())
    assert "veterinario" in catalogue("es")(Text("safety.pet"))


def test_every_topic_with_a_plain_wording_can_be_read_back():
    plain = {f"read_as.topics.{name}" for name, topic in TOPICS.items() if topic.plain}
    assert plain == {key for key in ENGLISH if key.startswith("read_as.topics.")}


@pytest.mark.parametrize(
    ("count", "opening"), [(0, "0 records"), (1, "1 record of"), (1200, "1,200 records")]
)
def test_plurals(place, count, opening):
    assert str(Text("records.count", count=count, place=place("Peru"), total=5000)).startswith(opening)


def test_a_long_list_is_cut_but_never_by_just_one():
    def listed(letters):
        return str(Text("briefs.title.several", names=first_few(letters, 2, "general.other_species")))

    assert (listed("abc"), listed("abcd")) == ("a, b and c", "a, b and 2 other species")
