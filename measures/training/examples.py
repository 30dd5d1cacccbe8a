"""Everything that the evidence model is fitted on: labelled pairs, each with the sources that it may see."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby
from pathlib import Path

import numpy as np

from measures.arrays import Indices, Mask, Names
from measures.occurrence.evidence_model import NO_RESULTS, observed_columns
from measures.occurrence.features import Features
from measures.occurrence.listings import Completeness
from measures.occurrence.networks import Networks
from measures.occurrence.profile import species_key
from measures.occurrence.range_text import Columns
from measures.training import pack_labels
from measures.training import pairs as labelled
from measures.training.everyday import everyday_pairs
from measures.training.masking import INTRODUCED_PACK, masked, measure_completeness
from measures.training.pairs import Checklist, Pair, fold_of, labels, taxa_and_places
from measures.training.stored_evidence import COUNTS, counted_pairs, read_articles
from retrieval.sources.registry import SourceResults, Sources
from retrieval.text import Text


@dataclass(frozen=True)
class Batch:
    """Pairs of one labelled set that see the same sources."""

    pairs: list[Pair]
    features: Features
    results: SourceResults
    counts: Columns | None = None


@dataclass(frozen=True)
class Examples:
    """The rows of all the batches in order, with the features that depend on no fitted model."""

    batches: list[Batch]
    columns: Columns
    checklists: list[Checklist]
    introductions: list[Checklist]
    """The countries that each species has been introduced to, which for many is none."""
    results: SourceResults
    """What every source says of every taxon, unmasked."""
    completeness: Completeness

    @cached_property
    def pairs(self) -> list[Pair]:
        return [pair for batch in self.batches for pair in batch.pairs]

    @cached_property
    def source(self) -> Names:
        return np.array([pair.source for pair in self.pairs])

    @cached_property
    def batch(self) -> Indices:
        return np.repeat(np.arange(len(self.batches)), [len(batch.pairs) for batch in self.batches])

    @cached_property
    def pages_only(self) -> Mask:
        """The rows that see no source but the pages. Each labelled pair has just one such row."""
        return np.array([batch.results is NO_RESULTS for batch in self.batches])[self.batch]

    @cached_property
    def present(self) -> Mask:
        return labels(self.pairs)

    @cached_property
    def fold(self) -> Indices:
        return np.array([fold_of(pair.taxon) for pair in self.pairs])

    def without(self, source: str) -> Examples:
        """These examples, less a labelled set, its checklists and the counts that they label."""
        dropped = (source, COUNTS.get(source, source))
        columns = {name: values[~np.isin(self.source, dropped)] for name, values in self.columns.items()}
        batches = [batch for batch in self.batches if batch.pairs[0].source not in dropped]
        checklists = [checklist for checklist in self.checklists if checklist.source != source]
        return replace(self, batches=batches, columns=columns, checklists=checklists)

    def with_networks(self, networks: Mapping[int, Networks]) -> Examples:
        """Add each row's features from the networks that never saw its species' fold."""
        learned: Columns = defaultdict(lambda: np.empty(len(self.pairs), dtype=np.float32))
        for number, batch in enumerate(self.batches):
            for fold, unseen in networks.items():
                if (rows := (self.batch == number) & (self.fold == fold)).any():
                    pairs = taxa_and_places(list(compress(batch.pairs, rows[self.batch == number])))
                    for name, values in unseen.columns(*pairs, batch.features, batch.results).items():
                        learned[name][rows] = values
        return replace(self, columns=self.columns | dict(learned))


def gather_examples(data: Path, sources: Sources) -> Examples:
    """Each labelled pair once with only the pages, and again with the other sources masked at random."""
    library, features = sources.library, Features(sources.library)
    packs = {pack.key: pack for pack in sources.packs()}
    # The packs' synonyms change which taxon some names mean, so the labels are read without them too.
    library.taxa.adopt_packs([])
    checklists, held_out = labelled.read_checklists(data, library), labelled.held_out_species(data, library)
    plain = labelled.read_pairs(data, library)
    library.taxa.adopt_packs(list(packs.values()))
    held_out |= labelled.held_out_species(data, library)
    linked = labelled.read_pairs(data, library) if packs else plain

    pairs = labelled.unseen(everyday_pairs(library), held_out)
    pairs += labelled.region_pairs(checklists, library) + labelled.county_pairs(checklists)
    invasions, introductions = [], []
    if plants := packs.get("pack:plants"):
        pairs += pack_labels.plant_pairs(pack_labels.pack_checklists(plants, labelled.PLANTS, held_out))
    if introduced := packs.get(INTRODUCED_PACK):
        invasions = pack_labels.pack_checklists(introduced, labelled.INVASIONS, held_out)
        known = {*held_out, *(species_key(checklist.taxon) for checklist in invasions)}
        introductions = invasions + pack_labels.never_introduced(2 * len(invasions), library.taxonomy, known)

    taxa = list(
        dict.fromkeys(one.taxon for some in (plain, linked, pairs, checklists, invasions) for one in some)
    )
    results = sources.about_pairs(taxa, [pairs[0].place] * len(taxa), many=False, wide=False)
    for taxon, chunks in read_articles(data, library).items():
        results.chunks[taxon]["wikipedia"] = chunks
    pairs += pack_labels.invasion_pairs(invasions, results, features)
    plain, linked = (pack_labels.with_origins(some + pairs, checklists, results) for some in (plain, linked))
    print(Text("profiles.progress.gathering", count=len(plain)), file=sys.stderr)

    batches = _batches(plain, linked, features, results)
    for counted, counts in counted_pairs(data, plain, checklists, library):
        batches.append(Batch(counted, features, masked(results, counted), counts))
    whole = (
        Pair(c.taxon, place, True, c.source)
        for c in checklists
        if results.listings[c.taxon]
        for place in c.present
    )
    completeness = measure_completeness([*linked, *whole], results)
    parts = [
        observed_columns(*taxa_and_places(b.pairs), b.features, b.results, completeness, b.counts)
        for b in batches
    ]
    columns: Columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Examples(batches, columns, checklists, introductions, results, completeness)


def _batches(
    plain: list[Pair], linked: list[Pair], features: Features, results: SourceResults
) -> list[Batch]:
    """For each labelled set: its rows with the pages, without the notes, and with the other sources."""
    batches, without_notes = [], Features(features.library, with_notes=False)
    for own in _by_source(plain):
        noted = [pair for pair in own if features.summary(pair.taxon).note]
        batches += [Batch(own, features, NO_RESULTS), Batch(noted, without_notes, SourceResults())]
    for own in _by_source(linked):
        seen = masked(results, own)
        known = {*seen.listings, *seen.descriptions, *seen.chunks}
        batches.append(Batch([pair for pair in own if pair.taxon in known], features, seen))
    return [batch for batch in batches if batch.pairs]


def _by_source(pairs: Sequence[Pair]) -> list[list[Pair]]:
    in_order = sorted(pairs, key=lambda pair: (pair.source, pair.taxon.name))
    return [list(group) for _, group in groupby(in_order, lambda pair: pair.source)]
