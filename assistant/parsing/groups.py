"""The taxa of a clause that asks about the members of groups, with everyday groups read as such."""

from assistant.claims import TaxonName
from assistant.parsing.clauses import Clause
from assistant.parsing.english import KINGDOMS
from assistant.parsing.message import Slot
from retrieval.library import Library
from retrieval.resolution import Found
from retrieval.taxa.groups import everyday_group
from retrieval.taxa.spelling import WORDS

GROUP_WORDS = frozenset([*WORDS["growth_forms"], "plants"])
"""Words that are too ordinary to be taken for names in other questions."""


def groups_in(clause: Clause, library: Library, to_list: bool = False) -> list[TaxonName]:
    """The taxa that the clause names. If it names none and is `to_list` some, "trees" or "plants" will do."""
    named = [(entity.written, entity.name) for entity in clause.entities if entity.slot is Slot.TAXON]
    ordinary = [(word, None) for word in clause.words if to_list and word in GROUP_WORDS]
    groups = (everyday_group(written, name, library.taxonomy, to_list) for written, name in named or ordinary)
    return list(filter(None, groups))


def animals_in(clause: Clause, library: Library) -> list[TaxonName]:
    """All animals, if the clause says so. They are too many to list, unless filters narrow them."""
    word = "animals"
    return [Found(library.taxonomy.largest(KINGDOMS["animal"]), written=word)] if word in clause.words else []
