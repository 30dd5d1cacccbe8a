"""Labelled pairs: from a table, from a checklist, or drawn from iDigBio as Elliott and Fortes drew theirs."""

import random
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from tqdm import tqdm

from measures.occurrence.profile import species_key
from measures.profile_file import stored_rows
from measures.training.measured import stored_pairs
from measures.training.pairs import Pair, shuffled
from retrieval.errors import UnusableInputError
from retrieval.evidence import ABSENCES, ITSELF, OccurrenceStatus
from retrieval.library import Library
from retrieval.places.gazetteer import Level, Place
from retrieval.sources.http import ServiceDownError
from retrieval.sources.idigbio import IDigBio
from retrieval.sources.imports.contents import Contents
from retrieval.sources.imports.lists import check_for_unread_absences, entries
from retrieval.sources.registry import Sources
from retrieval.tables.files import open_table
from retrieval.tables.headings import ANY_PLACE, RequiredFields, excerpt, named_with
from retrieval.tables.places import location_of
from retrieval.tables.statuses import PRESENCE_FIELDS
from retrieval.taxa.taxonomy import Taxon
from retrieval.text import Text, joined

LABELLED = RequiredFields(named_with(ANY_PLACE, PRESENCE_FIELDS), Text("calibration.needs.labelled"))
CHECKLIST = RequiredFields(named_with(ANY_PLACE), Text("calibration.needs.checklist"))
PER_PREFIX = 10
"""How many of iDigBio's records to sample for each random prefix of their ids."""
FEWEST_ABSENT = 1 / 20


def read_labelled(path: Path, library: Library, draw_absences: bool = False) -> list[Pair]:
    """The pairs of a table, or those that a profile was fitted on."""
    if path.suffix == ".safetensors":
        return list(stored_pairs(stored_rows(path)[1], library).values())
    contents, statuses = Contents(library), defaultdict[tuple[int, Place], list[OccurrenceStatus]](list)
    with open_table(path, CHECKLIST) as file:
        for table in file.tables:
            if not (draw_absences or LABELLED.met_by(table.fields)):
                raise UnusableInputError(
                    Text("calibration.errors.no_labels", name=table.name, columns=excerpt(table.columns))
                )
            check_for_unread_absences(table, Text("calibration.errors.remove_column"))
            for entry in entries(table, contents):
                if entry.whole:
                    statuses[entry.taxon, entry.place].append(entry.status)
                else:
                    contents.rows.leave_out("calibration.left_out.part")
    taxa, pairs = list(contents.taxa), []
    for (number, place), labels in statuses.items():
        absences = sum(label in ABSENCES for label in labels)
        if OccurrenceStatus.UNCERTAIN in labels or 0 < absences < len(labels):
            contents.rows.leave_out("calibration.left_out.doubtful", rows=len(labels))
        else:
            pairs.append(Pair(taxa[number], place, not absences, path.name))
            contents.rows.leave_out("calibration.left_out.repeated", rows=len(labels) - 1)
    if report := joined(contents.rows.report, *file.skipped):
        print(report, file=sys.stderr)
    if draw_absences:
        return _with_absences(pairs, {(taxa[number], place) for number, place in statuses})
    if (absent := sum(not pair.present for pair in pairs)) < FEWEST_ABSENT * len(pairs):
        raise UnusableInputError(
            Text("calibration.errors.few_absent", absent=absent, count=len(pairs), name=path.name)
        )
    return pairs


def unlearned(pairs: Sequence[Pair], learned: Collection[int]) -> list[Pair]:
    """Leave out the species that the evidence model was fitted on, as it would seem too good on them."""
    kept = [pair for pair in pairs if species_key(pair.taxon) not in learned]
    if count := len(pairs) - len(kept):
        print(Text("calibration.already_learned", count=count), file=sys.stderr)
    return kept


def _with_absences(pairs: list[Pair], listed: set[tuple[Taxon, Place]]) -> list[Pair]:
    """Add an absence for each presence: its species in another's place, so no place gives a label away."""
    present, absent = [pair for pair in pairs if pair.present], {}
    chance = random.Random(0)
    for pair in present[len(pairs) - len(present) :]:
        others = (chance.choice(present).place for _ in range(20))
        if place := next((p for p in others if (pair.taxon, p) not in listed), None):
            absent[pair.taxon, place] = Pair(pair.taxon, place, False, pair.source)
    if present and not absent and len(present) == len(pairs):
        raise UnusableInputError(Text("calibration.errors.no_absences"))
    return [*pairs, *absent.values()]


def drawn(pairs: Sequence[Pair], most: int, balanced: bool) -> list[Pair]:
    """Draw up to `most` pairs. A larger draw holds a smaller one, so stored readings are used again."""
    lots = shuffled(pairs)
    if not balanced:
        return lots[:most]
    sides = ([pair for pair in lots if pair.present == present] for present in (True, False))
    return [pair for both in zip(*sides, strict=False) for pair in both][:most]


def from_idigbio(sources: Sources, most: int, learned: Collection[int]) -> list[Pair]:
    """Take sampled records as presences, and shuffled places with no record of the species as absences."""
    if not isinstance(idigbio := sources.services.get("idigbio"), IDigBio):
        raise UnusableInputError(Text("calibration.errors.no_idigbio"))
    library, found = sources.library, dict[tuple[Taxon, Place], None]()
    contents, prefixes = Contents(library), random.Random(0).sample(range(16**3), 16**3)
    try:
        with tqdm(desc=str(Text("calibration.progress.sampling")), total=most) as bar:
            for prefix in prefixes[: most // 2]:
                for row in idigbio.sample(f"{prefix:03x}", PER_PREFIX):
                    row |= {"genus": row["genus"].title(), "epithet": row["specificepithet"]}
                    place = location_of(
                        row | {"country": "US", "state": row["stateprovince"]}, library.places
                    ).unit
                    if place and place.level is Level.COUNTY and (number := contents.taxon(row)) is not None:
                        taxon = list(contents.taxa)[number]
                        found |= {} if species_key(taxon) in learned else {(taxon, place): None}
                bar.update(min(len(found), most // 2) - bar.n)
                if len(found) >= most // 2:
                    break
            pairs = [Pair(taxon, place, True, "iDigBio") for taxon, place in found][: most // 2]
            for pair in _with_absences(pairs, set(found))[len(pairs) :]:
                count = idigbio.counts(pair.taxon, ITSELF, [pair.place]).get(pair.place)
                pairs += [pair] if count and not count.records else []
                bar.update()
    except ServiceDownError as error:
        raise UnusableInputError(Text("calibration.errors.idigbio_down", outage=error.text)) from error
    return pairs
