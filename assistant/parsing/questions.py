"""From a clause that is not about occurrence to a `Question` that stands by itself."""

import re
from dataclasses import replace

from assistant.claims import TaxonName
from assistant.parsing.clauses import Clause
from assistant.parsing.english import KINGDOMS, PATTERNS, WORDS
from assistant.parsing.message import Slot
from measures.open_qa import safety
from measures.open_qa.question import NO_TOPIC, Question, topic_of
from retrieval.documents.passages import subject_of
from retrieval.library import Library
from retrieval.normalization import fold, words
from retrieval.resolution import Found
from retrieval.taxa.taxonomy import Taxon

SUBJECT_PRONOUN = re.compile(r"\b(?:(it|they|them)|its|their)\b(?! (?:true|possible)\b)", re.IGNORECASE)
NEGATION = re.compile(r"\bcannot\b| (?:not|no|never)\b|n['’]t\b")
AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|will)\b")
DETERMINERS = ("the", "a", "an", "all", "most", "some", "any", "every", "male", "female", "baby", "adult")


def meanings(name: TaxonName | None, library: Library) -> tuple[Taxon, ...]:
    """The taxa that a name may mean. Several count only if they are all of one family, as zebras are."""
    if name is None or isinstance(name, Found):
        return (name.value,) if name else ()
    found = [library.taxa.resolve(choice) for choice in name.choices] if name.ambiguous else []
    taxa = tuple(choice.value for choice in found if isinstance(choice, Found))
    return taxa if len({taxon.ranked.get("family", taxon) for taxon in taxa}) == 1 else ()


def question(clause: Clause, subject: TaxonName | None, lead_in: str, library: Library) -> Question:
    """The clause as a question about `subject`, which it names or takes from `lead_in` or earlier."""
    own = next((entity for entity in clause.entities if entity.name == subject), None)
    text, masked = " ".join(clause.text.replace("*", "").split()), " ".join(clause.words)
    if own:
        name = own.written
    elif subject:
        name = _name(subject)
        text = _with_subject(text, name)
    else:
        name = ""
    topic, rank = topic_of(masked)
    statement, denial = ("", "") if topic.name in ("status", "activity") else _statements(clause, text, name)
    if statement:
        topic = NO_TOPIC
    idle = WORDS["function"] | WORDS["idle"] | words(topic.words) | set(_words(name))
    if topic.plain:
        idle |= WORDS["presence"]
    if topic.name == "range" or (statement and clause.names(Slot.PLACE)):
        idle -= set(_words(" ".join(clause.qualifiers)))
    others = [
        entity.name for entity in clause.entities if entity.slot is Slot.TAXON and entity.name != subject
    ]
    # A panda belongs to Carnivora, but "is it a carnivore?" asks what it eats.
    membership = clause.says("membership") and not re.search(r"(?i)vores?\b", text)
    if membership:
        others += [
            library.taxa.resolve(KINGDOMS[w])
            for word in clause.words
            if (w := word.removesuffix("s")) in KINGDOMS
        ]
    asked = Question(
        text,
        name,
        (),
        tuple(taxon for other in others for taxon in meanings(other, library)[:1]),
        tuple(word for word in dict.fromkeys(_words(text)) if word not in idle),
        topic,
        rank,
        statement,
        denial,
        membership=membership,
        apart=tuple(taxon for other in others if isinstance(other, Found) for taxon in other.apart),
        places=tuple(entity.written for entity in clause.entities if entity.slot is Slot.PLACE),
        harm=safety.concerns_harm(text),
    )
    if lead_in and not (asked.is_plain or statement):  # "Beavers build dams. What are they made of?"
        asked = replace(asked, text=lead_in + text)
    return _of(asked, subject, library) if subject else asked


def about(asked: Question, subject: TaxonName, library: Library) -> Question:
    """The same question about another taxon: "what about lions?"."""
    name = _name(subject)
    text, statement, denial = (
        asked.renamed(part, name) for part in (asked.text, asked.statement, asked.denial)
    )
    return _of(replace(asked, text=text, statement=statement, denial=denial, name=name), subject, library)


def _of(asked: Question, subject: TaxonName, library: Library) -> Question:
    """Fill in the taxa that the subject's name stands for."""
    exact = isinstance(subject, Found) and not subject.note
    slips = () if isinstance(subject, Found) or subject.ambiguous else subject.choices
    subjects = meanings(subject, library)
    kind = _kind_named(asked.name, library) if not subjects and asked.is_plain and asked.rank else None
    return replace(asked, subjects=subjects, guessed=not exact, suggestions=slips, kind=kind)


def _kind_named(name: str, library: Library) -> Taxon | None:
    """The group that an unknown name ends in: a "Tanzanian white-toothed shrew" is one of those shrews."""
    words = name.split()
    for tail in (" ".join(words[start:]) for start in range(1, len(words))):
        if isinstance(found := library.taxa.exact(tail), Found) and found.value.is_group:
            return found.value
    return None


def _name(subject: TaxonName) -> str:
    return subject_of(subject.value) if isinstance(subject, Found) else subject.text or "it"


def _words(text: str) -> list[str]:
    return fold(re.sub(r"['’]s\b", "", text)).split()


def _with_subject(text: str, name: str) -> str:
    named = SUBJECT_PRONOUN.sub(lambda match: name if match[1] else f"{name}'s", text, count=1)
    return named if named != text else f"{name}: {text}"


def _statements(clause: Clause, text: str, name: str) -> tuple[str, str]:
    """What "yes" and "no" would assert. "Can kakapo fly?" gives "kakapo can fly" and "kakapo can not fly"."""
    text = text.rstrip("?.! ")
    if clause.says("choice") or clause.riddle:
        return "", ""
    if opening := PATTERNS["is_it_true"].search(text):
        text = text[opening.end() :]
    elif match := PATTERNS["inverted"].match(text):
        verb = re.sub(r"n['’]?t$", "", match["verb"].lower().replace("can't", "can"))
        rest = text[match.end() :]
        cut = _subject_end(rest, name)
        stated = rest if verb in ("do", "does") else f"{rest[:cut]} {verb}{rest[cut:]}"
        return f"{stated}.", f"{rest[:cut]} {verb} not{rest[cut:]}."
    elif not clause.to_confirm:
        return "", ""
    return f"{text}.", f"{_negated(text, name)}."


def _negated(statement: str, name: str) -> str:
    if (
        affirmed := NEGATION.sub(lambda match: "can" * (match[0] == "cannot"), statement, count=1)
    ) != statement:
        return affirmed
    if verb := AUXILIARY.search(statement):
        return f"{statement[: verb.end()]} not{statement[verb.end() :]}"
    cut = _subject_end(statement, name)
    return f"{statement[:cut]} do not{statement[cut:]}"


def _subject_end(text: str, name: str) -> int:
    """Where the subject ends: at the taxon's name if that comes early, and otherwise at the first noun."""
    at = text.find(name) if name else -1
    if at >= 0 and len(text[:at].split()) <= 2 and not text.startswith("there"):
        possessed = re.match(
            r"(?:['’]s?)? \w+" if re.match(r".*['’]s?$", name) else r"['’]s? \w+", text[at + len(name) :]
        )
        return at + len(name) + (possessed.end() if possessed else 0)
    first = next((m for m in re.finditer(r"\S+", text) if m[0].lower() not in DETERMINERS), None)
    return first.end() if first else 0
