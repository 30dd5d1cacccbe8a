"""Taking every measure of some labelled pairs. Readings and replies are kept, so a second run resumes."""

import sys
from collections.abc import Callable, Sequence

from tqdm import trange

from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from measures.llm.models import HOSTED
from measures.llm.reading import PROMPTS, VOTES, Query
from measures.llm.store import stored_readings, unstored
from measures.occurrence.evidence_model import Evidence
from measures.training.measured import MeasuredPairs
from measures.training.pairs import Pair, taxa_and_places
from retrieval.errors import UnusableInputError
from retrieval.sources.http import ServiceDownError
from retrieval.sources.pacing import patiently
from retrieval.text import Text, joined

Consent = Callable[[], None]
"""Called once the cost has been shown. It raises if the user will not spend that."""
AT_ONCE = 100
CHARACTERS_PER_TOKEN, TEMPLATE_TOKENS = 3.5, 12
FEWEST_PAIRS, FEWEST_SPECIES = 200, 30


def show_cost(prompts: Sequence[str], samples: int, hosted: bool) -> None:
    tokens = round(sum(len(prompt) / CHARACTERS_PER_TOKEN + TEMPLATE_TOKENS for prompt in prompts))
    count = len(prompts)
    calls = Text("calibration.cost.calls", count=count, most=count * samples, tokens=tokens * samples)
    cost = Text("calibration.cost.prompts", count=count, tokens=tokens)
    print(joined(cost, calls if hosted else None), file=sys.stderr)


def measure_pairs(pairs: list[Pair], pipeline: OccurrencePipeline, consent: Consent) -> MeasuredPairs:
    species, absent = len({pair.taxon for pair in pairs}), sum(not pair.present for pair in pairs)
    if len(pairs) < FEWEST_PAIRS or species < FEWEST_SPECIES or not 0 < absent < len(pairs):
        counts = {"pairs": len(pairs), "species": species, "absent": absent}
        needed = {"fewest_pairs": FEWEST_PAIRS, "fewest_species": FEWEST_SPECIES}
        raise UnusableInputError(Text("calibration.errors.few_pairs", **counts, **needed))
    settings, (taxa, places) = pipeline.settings, taxa_and_places(pairs)
    queries = [] if settings.quick else list(map(Query.about, taxa, places, strict=True))
    path = settings.data_dir / "readings.jsonl"
    if new := unstored(queries, settings.model_id, path):
        prompts = [phrasing for query in new for phrasing in query.phrasings()]
        prompts += [PROMPTS["taxonomy_question"]] * len({probe for query in new for probe in query.probes})
        show_cost(prompts, VOTES, settings.model.startswith(HOSTED))
        consent()
    parts, sources = [], set()
    for at in trange(0, len(pairs), AT_ONCE, desc=str(Text("calibration.progress.gathering")), delay=2):
        some = taxa[at : at + AT_ONCE], places[at : at + AT_ONCE]
        with patiently():
            results = pipeline.sources.about_pairs(*some, many=False, wide=True)
        if results.errors:
            raise UnusableInputError(Text("calibration.errors.source_down", outage=results.errors[0].text))
        parts.append(pipeline.profiles.evidence.predict(*some, pipeline.features, results))
        parts[-1].columns.update(pipeline.features.records.columns(results, *some))
        sources |= results.contributors
    try:
        readings = stored_readings(queries, settings.model_id, path, pipeline.language_model)
    except ServiceDownError as error:
        raise UnusableInputError(Text("calibration.errors.model_down", outage=error.text)) from error
    return MeasuredPairs(pairs, Evidence.joined(parts), readings, sorted(sources))
