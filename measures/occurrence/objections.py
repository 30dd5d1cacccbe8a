"""Objections: the rules that limit a confidence where no labels could show what the evidence is worth.

The fitting lists hold only species that exist, and that live somewhere in the country that they cover.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from measures.arrays import Mask, Values
from measures.calibration import UNDECIDED
from measures.occurrence.evidence_model import Evidence
from measures.occurrence.features import Features, is_within_country
from measures.occurrence.range_text import COVERED
from measures.occurrence.record_features import entries_on
from measures.occurrence.strata import SAID_PRESENT, Stratum
from retrieval.documents.passages import sentences
from retrieval.evidence import ABSENCES, ITSELF, PRESENCES
from retrieval.mention import Role
from retrieval.places.gazetteer import Place, split_area
from retrieval.ranges.grounding import DENIAL_CUE, LOST_CUE
from retrieval.ranges.shapes import units_within
from retrieval.sources.registry import SourceResults
from retrieval.taxa.taxonomy import Taxon

UNLISTED_LIMIT = float(logit(0.79))
"""Most unlisted names are of living species, so their "yes" is only kept below the default threshold."""
OVERSEAS_KM = 3000


def objections(evidence: Evidence) -> dict[str, Mask]:
    """The pairs whose "yes" each objection applies to. The first that applies is the one to show."""
    columns, inferred = evidence.columns, ~np.isin(evidence.strata, SAID_PRESENT)
    spread = columns["introduced.match"] > COVERED
    for name in ("taxon.spread", "taxon.cosmopolitan", "listed.in_container", "described.named.in_country"):
        spread |= columns[name] > 0
    part = inferred & is_within_country(columns)
    at_sea = (columns["taxon.marine"] > 0) & (columns["named.cover_specific"] == 0)
    known = ~np.isnan(columns["listed.present"]) | ~np.isnan(columns["described.named.inside"])
    return {
        # A state or county lies a continent away from the range, and people have not spread the taxon.
        "overseas": part & (columns["distance.km"] > OVERSEAS_KM) & ~spread,
        # A sea creature is asked about in a state or county with no coast, which its page does not cover.
        "marine": part & (columns["place.coast"] == 0) & at_sea,
        # Neither the taxonomy nor a checklist has the name, so the species may not exist.
        "unlisted": inferred & ~known & (columns["taxon.unlisted"] > 0) & (columns["taxon.namesake"] == 0),
    }


def contradicted(
    log_odds: Values,
    taxa: Sequence[Taxon],
    places: Sequence[Place],
    results: SourceResults,
    evidence: Evidence,
) -> Mask:
    """Where evidence that could not be weighed says the opposite, and no fitted checklist has the place.

    That is a checklist of a kind never fitted, or records that come without the recording effort.
    """
    opposed = (evidence.strata == Stratum.COUNTED_ALONE) & (log_odds < 0)
    if unfitted := results.contributors - results.trusted_checklists:
        for row in np.flatnonzero(~np.isin(evidence.strata, (Stratum.EXTINCT, Stratum.LISTED))).tolist():
            taxon, place = taxa[row], places[row]
            lists = (entries for key, entries in results.listings.get(taxon, {}).items() if key in unfitted)
            said = {entry.status for entries in lists for entry in entries_on(entries, place)}
            is_present = not said.isdisjoint(PRESENCES)
            if log_odds[row] > 0:
                opposed[row] = bool(said & ABSENCES) and not is_present
                continue
            counts = (results.counts.get(key, {}).get((taxon, ITSELF), {}).get(place) for key in unfitted)
            is_counted = any(count and count.records for count in counts)
            opposed[row] |= is_present or (is_counted and np.isnan(evidence.columns["counted.here"][row]))
    return opposed


def merely_doubted(
    taxa: Sequence[Taxon],
    places: Sequence[Place],
    features: Features,
    results: SourceResults,
    evidence: Evidence,
) -> Mask:
    """Where a text gives the place only as a possible one, or one of cultivation, which is no denial."""
    doubted = (evidence.strata == Stratum.FORMER) & ~(evidence.columns["listed.absent"] > 0)
    for row in np.flatnonzero(doubted).tolist():
        summary, inside = features.summary(taxa[row]), units_within(places[row]) | {places[row].index}
        texts = [(features.range_index.grounded(summary.rows), sentences(summary.page.lead, summary.note))]
        if description := results.descriptions.get(taxa[row]):
            texts.append((list(description.mentions), description.text.splitlines()))
        said = (
            lines[mention.sentence]
            for mentions, lines in texts
            for mention in mentions
            if mention.role is Role.DOUBTFUL and split_area(mention.area)[0] in inside
        )
        doubted[row] = not any(LOST_CUE.search(line) or DENIAL_CUE.search(line) for line in said)
    return doubted


def highest_log_odds(raised: dict[str, Mask]) -> Values:
    """The most that a "yes" may be for each pair, given its `objections`."""
    limits = {name: UNLISTED_LIMIT if name == "unlisted" else UNDECIDED for name in raised}
    return np.min([np.where(rows, limits[name], np.inf) for name, rows in raised.items()], axis=0)
