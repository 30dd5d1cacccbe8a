"""What sources hold, as sentences that name the source and so claim nothing beyond it."""

from collections.abc import Collection, Sequence

from assistant.assessment import Assessment, Citation, RecordFacts, Statement
from assistant.claims import Claim, RecordsClaim, SightingsClaim
from assistant.pipelines.citations import of_origin
from retrieval.evidence import ITSELF, Count, Sightings
from retrieval.places.gazetteer import COUNTED_LEVELS
from retrieval.sources.registry import SourceResults
from retrieval.text import Text

MOST_SPECIES = 15


def of_counts(claim: RecordsClaim, results: SourceResults, own: Collection[str]) -> Assessment:
    """One sentence for each source, as sources share records. `own` has the keys of the user's imports."""
    counts = {
        key: count
        for key, by_taxon in results.counts.items()
        if claim.taxon and (count := by_taxon.get((claim.taxon, ITSELF), {}).get(claim.place))
    }
    if claim.latest:  # An undated record says nothing of when, but having none at all does.
        counts = {key: count for key, count in counts.items() if count.last_seen or not count.records}
        order = sorted(counts, key=lambda key: counts[key].last_seen, reverse=True)
    else:
        order = sorted(
            counts, key=lambda key: (not counts[key].records, key not in own, -counts[key].records)
        )
    if not order:
        is_counted = claim.place is None or claim.place.level in COUNTED_LEVELS
        wanted = "level" if not is_counted else "dates" if claim.latest else "records"
        return Assessment(
            claim=claim, cautions=results.outages, missing=(Text(f"sightings.missing.{wanted}"),)
        )
    facts = [_count_fact(claim, counts[key], key in own) for key in order]
    return _stated(claim, facts, (Text("sightings.counted"), *results.outages))


def _count_fact(claim: RecordsClaim, count: Count, is_own: bool) -> Statement:
    source = Text("sightings.own", name=count.origin.source) if is_own else count.origin.source
    where = Text("sightings.where.in", place=claim.place) if claim.place else ""
    key = "sightings.latest" if claim.latest and count.last_seen else "sightings.count"
    text = Text(
        key, source=source, taxon=claim.taxon_name, where=where, count=count.records, date=count.last_seen
    )
    if count.by_coordinates:
        text = Text("records.by_coordinates", counted=text)
    return _attributed(text, of_origin(count.origin, Text("records.title.records")))


def of_sightings(claim: SightingsClaim, results: SourceResults) -> Assessment:
    facts = [fact for sightings in results.sightings for fact in _observed(claim, sightings)]
    if not facts:
        return Assessment(
            claim=claim, cautions=results.outages, missing=(Text("sightings.observed.offline"),)
        )
    return _stated(claim, facts, (Text("sightings.observed.caution"), *results.outages))


def _observed(claim: SightingsClaim, sightings: Sightings) -> list[Statement]:
    """A species' observations; or how many species of a group were observed, and the commonest."""
    cited = of_origin(sightings.origin, Text("sightings.observed.title", place=sightings.place))
    about = {"source": sightings.origin.source, "taxon": claim.taxon_name, "place": sightings.place}
    if claim.taxon and not claim.taxon.is_group:
        observations = sum(count for *_, count in sightings.species)
        return [_attributed(Text("sightings.observed.taxon", count=observations, **about), cited)]
    key = "sightings.observed.group" if claim.taxon else "sightings.observed.life"
    texts = [Text(key, count=sightings.total_species, **about)]
    for name, common, count in sightings.species[:MOST_SPECIES]:
        named = Text("sightings.observed.named", common=common, name=name) if common else name
        texts.append(Text("sightings.observed.species", name=named, count=count))
    return [_attributed(text, cited) for text in texts]


def _attributed(text: Text, cited: Citation) -> Statement:
    return Statement(text, (cited,), is_attributed=True)


def _stated(claim: Claim, facts: Sequence[Statement], cautions: tuple[Text, ...]) -> RecordFacts:
    sources = tuple(dict.fromkeys(source for fact in facts for source in fact.sources))
    return RecordFacts(claim=claim, sources=sources, cautions=cautions, facts=tuple(facts))
