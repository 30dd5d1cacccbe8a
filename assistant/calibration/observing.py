"""Taking every measure of some labelled pairs. Readings and replies are kept, so a second run resumes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from tqdm import trange

from assistant.calibration.observed import Observed
from assistant.pipelines.occurrence.pipeline import OccurrencePipeline
from measures.llm.models import HOSTED
from measures.llm.reading import PROMPTS, VOTES, Query
from measures.llm.store import stored_readings, unread
from measures.occurrence.record_features import NAMES
from measures.training.pairs import Pair
from retrieval.errors import UnusableInputError
from retrieval.sources.http import ServiceDownError

Consent = Callable[[], None]
"""It is called once the cost has been shown, and raises if that is not to be spent."""
AT_ONCE = 100
CHARACTERS_PER_TOKEN, TEMPLATE_TOKENS = 3.5, 12
FEWEST_PAIRS, FEWEST_SPECIES = 200, 30


def show_cost(prompts: Sequence[str], samples: int, hosted: bool) -> None:
    tokens = round(sum(len(prompt) / CHARACTERS_PER_TOKEN + TEMPLATE_TOKENS for prompt in prompts))
    cost = f"The model will get {len(prompts):,} prompts, of about {tokens:,} tokens in all."
    if hosted:
        cost += (
            f" That is {len(prompts):,} calls, or up to {len(prompts) * samples:,} calls and "
            f"{tokens * samples:,} tokens if the server must be sampled one reply at a time."
        )
    print(cost, file=sys.stderr)


def observe(pairs: list[Pair], pipeline: OccurrencePipeline, consent: Consent) -> Observed:
    species, absent = len({pair.taxon for pair in pairs}), sum(not pair.present for pair in pairs)
    if len(pairs) < FEWEST_PAIRS or species < FEWEST_SPECIES or not 0 < absent < len(pairs):
        raise UnusableInputError(
            f"That gives {len(pairs):,} usable pairs of {species:,} species, {absent:,} of them absent. "
            f"It takes at least {FEWEST_PAIRS} pairs of {FEWEST_SPECIES} species, both present and absent."
        )
    settings, taxa, places = pipeline.settings, [p.taxon for p in pairs], [p.place for p in pairs]
    queries = [] if settings.quick else list(map(Query.about, taxa, places))
    path = settings.data_dir / "readings.jsonl"
    if new := unread(queries, settings.model_id, path):
        prompts = [p.format(species=q.species, place=q.place) for q in new for p in PROMPTS["phrasings"]]
        prompts += [PROMPTS["taxonomy_question"]] * len({quiz for query in new for quiz in query.quizzes})
        show_cost(prompts, VOTES, settings.model.startswith(HOSTED))
        consent()
    parts, sources = [], set()
    for at in trange(0, len(pairs), AT_ONCE, desc="Gathering evidence", delay=2):
        some = taxa[at : at + AT_ONCE], places[at : at + AT_ONCE]
        findings = pipeline.sources.about_pairs(*some, many=False, wide=True)
        for service, cause in findings.missing.items():
            raise UnusableInputError(
                f"{service} {cause}. Run this again to go on, or leave it out with --without."
            )
        parts.append(pipeline.record_features.columns(findings, *some))
        sources |= findings.speakers
    evidence = pipeline.profiles.evidence.predict(taxa, places, pipeline.features)
    outside = {name: np.concatenate([part[name] for part in parts]) for name in NAMES}
    try:
        readings = stored_readings(queries, settings.model_id, path, pipeline.language_model)
    except ServiceDownError as error:
        raise UnusableInputError(
            f"{error}. Its readings so far are kept: run this again to go on."
        ) from error
    return Observed(pairs, replace(evidence, columns=evidence.columns | outside), readings, sorted(sources))
