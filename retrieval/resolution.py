"""The result of looking up a name: one taxon or place, or a question for the user. Never a silent guess."""

from dataclasses import dataclass

from retrieval.text import Text

MOST_CHOICES = 6


@dataclass(frozen=True)
class Found[T]:
    value: T
    note: Text | None = None
    """Tells the user how the name was taken, where that differs from how it was written."""
    narrower: str = ""
    """The subspecies that was asked about, where only its species was found."""
    apart: tuple[T, ...] = ()
    """The members that an everyday name leaves out, as "lizard" does the snakes."""
    written: str = ""
    """The user's own word for a group, which an answer repeats."""
    parts: tuple[T, ...] = ()
    """The taxa that make up an everyday group which is no one taxon, such as "antelopes"."""
    growth_form: str = ""
    """Narrows a group of plants to those whose form matches this pattern, such as "tree"."""

    @property
    def is_informal(self) -> bool:
        """Whether the name is of an everyday group, for which `value` is only the nearest taxon."""
        return bool(self.parts or self.growth_form)


@dataclass(frozen=True)
class Unresolved:
    text: str
    """The name as it was written."""
    question: Text
    choices: tuple[str, ...] = ()
    """Names to offer, each of which resolves without a further question."""
    ambiguous: bool = False
    """The name is known, so is not a typo, but does not mean just one thing."""
