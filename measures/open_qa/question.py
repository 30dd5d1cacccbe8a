"""A parsed open question, and the topics of topics.toml."""

import re
import tomllib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from retrieval.taxa.taxonomy import Taxon

NUMBER = (
    r"(?:\d[\d.,]*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|single|"
    r"twenty|thirty|forty|fifty|hundreds?|thousands?|millions?)\b)"
)


@dataclass(frozen=True)
class Topic:
    """An entry of topics.toml, whose opening comment explains the fields."""

    name: str = ""
    asks: str = ""
    words: str = ""
    plain: str = ""
    answers: str = ""
    states: str = ""
    unless: str = ""
    shared: bool = False
    quoted: bool = False


LISTED_TOPICS = tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
TOPICS = {name: Topic(name, **fields) for name, fields in LISTED_TOPICS.items()}
NO_TOPIC = Topic()


class Form(StrEnum):
    """Each form of question has its own calibration."""

    CLASSIFICATION = "classification"
    FACT = "fact"
    """One of the usual topics, asked of a named taxon."""
    YES_OR_NO = "yes or no"
    OTHER = "other"


@dataclass(frozen=True)
class Question:
    text: str
    name: str = ""
    """The subject's name, as the text spells it."""
    subjects: tuple[Taxon, ...] = ()
    """What that name can mean: none if it is unknown, and several if it is loose, as "zebra" is."""
    others: tuple[Taxon, ...] = ()
    """Any other taxa that the text names."""
    words: tuple[str, ...] = ()
    """The content words besides the subject and the topic."""
    topic: Topic = NO_TOPIC
    rank: str = ""
    statement: str = ""
    """For a yes-or-no question, what "yes" would assert."""
    denial: str = ""
    """What "no" would assert."""
    membership: bool = False
    """Whether the question is only if the subject belongs to another taxon, or to which of two."""
    apart: tuple[Taxon, ...] = ()
    """The members of that taxon which its everyday name leaves out, as "lizard" does the snakes."""
    places: tuple[str, ...] = ()
    """The places named, as the text spells them."""
    harm: bool = False
    """Whether the question is about danger."""
    guessed: bool = False
    """Whether the subject's name was corrected, or is not in the taxonomy."""
    suggestions: tuple[str, ...] = ()
    """Names that an unknown one may be a slip for."""
    kind: Taxon | None = None
    """The group that an unknown name seems to belong to."""

    @property
    def is_plain(self) -> bool:
        """Whether the question asks for its topic and nothing more."""
        return bool(self.topic.plain and self.name and not self.words)

    @property
    def is_quoted(self) -> bool:
        """Whether the question asks for the page's own account, and not for any one fact."""
        return self.topic.quoted and bool(self.subjects) and (self.is_plain or self.topic.name == "overview")

    @property
    def form(self) -> Form:
        if self.statement or self.membership:
            return Form.YES_OR_NO
        if self.is_plain:
            return Form.CLASSIFICATION if self.topic.name in ("rank", "scientific_name") else Form.FACT
        return Form.OTHER

    def asked_of(self, name: str) -> str:
        """The question about `name`, for models only: its verb may not agree ("What does Otters eat?")."""
        if self.is_plain:
            return self.topic.plain.format(name=name, rank=self.rank)
        return self.renamed(self.text, name)

    def renamed(self, text: str, name: str) -> str:
        """`text` with `name` in place of the subject and its article."""
        written = rf"(?:\b(?:[Tt]he|[Aa]n?) )?{re.escape(self.name)}"
        return re.sub(written, lambda _: name, text, count=1) if self.name else text

    def could_answer(self, sentence: str) -> bool:
        """Whether the sentence holds the kind of fact that the topic is about."""
        excluded = self.topic.unless and self.matches(self.topic.unless, sentence)
        return bool(self.matches(self.topic.answers, sentence)) and not excluded

    def matches(self, pattern: str, sentence: str) -> set[str]:
        """What one of the topic's patterns matches in the sentence."""
        pattern = pattern.replace("NUMBER", NUMBER).replace("{rank}", self.rank)
        return {match[0] for match in re.finditer(pattern, sentence.lower())}


def topic_of(masked: str) -> tuple[Topic, str]:
    """The topic of a folded question with TAXON for its subject, and the rank that it asks for, if any."""
    for topic in TOPICS.values():
        if match := re.search(topic.asks, masked):
            return topic, next(filter(None, match.groupdict().values()), "")
    return NO_TOPIC, ""
