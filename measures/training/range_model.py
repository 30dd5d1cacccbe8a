"""Training the range model on whole checklists."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import logit
from torch.nn import functional

from measures.arrays import Values
from measures.occurrence.range_model import Bag, RangeModel, encode, universe
from measures.training.pairs import Checklist, covered_places
from retrieval.places.gazetteer import Gazetteer, Level, Place, area_of
from retrieval.taxa.taxonomy import Taxon

WIDTH, HIDDEN = 176, 256
EPOCHS, BATCH = 12, 512
RATE, TOKEN_RATE = 6e-3, 0.1
TOKEN_DROPOUT, DROPOUT = 0.55, 0.2
FEWEST_USES, FEWEST_WORD_USES = 2, 8
COUNTY_REPEATS, COUNTY_WEIGHT = 8, 0.25
LANDMARKS, LANDMARK_KM = 400, 700
US_LANDMARKS, US_LANDMARK_KM = 100, 300


def geography(places: Sequence[Place], gazetteer: Gazetteer) -> Values:
    """Place features: nearness to landmarks, state and universe. Neighbours thus share what is learned."""
    samples = [gazetteer.vectors[gazetteer.points(area_of(place.index))[:64]] for place in places]
    in_us = gazetteer.points(area_of(gazetteer.by_code["US"].index))
    parts = []
    for landmarks, km in ((np.arange(LANDMARKS), LANDMARK_KM), (in_us[:US_LANDMARKS], US_LANDMARK_KM)):
        sharpness = (6371 / km) ** 2
        near = [np.exp(sharpness * (s @ gazetteer.vectors[landmarks].T - 1)).mean(axis=0) for s in samples]
        parts.append(np.array(near) / (np.linalg.norm(near, axis=1, keepdims=True) + 0.05))
    owners = [place.within(Level.STATE) or place for place in places]
    for labels in ([owner.index for owner in owners], [universe(place) for place in places]):
        parts.append(np.array(labels)[:, None] == np.unique(labels))
    return np.hstack(parts, dtype=np.float32)


def label_matrix(checklists: Sequence[Checklist], column: Mapping[Place, int]) -> NDArray[np.int8]:
    """1 for present, 0 for absent, and -1 where a place is uncertain or outside the checklist's source."""
    labels = np.full((len(checklists), len(column)), -1, dtype=np.int8)
    covered = {
        source: [column[place] for place in covered_places(c for c in checklists if c.source == source)]
        for source in {checklist.source for checklist in checklists}
    }
    for row, checklist in enumerate(checklists):
        labels[row, covered[checklist.source]] = 0
        labels[row, [column[place] for place in checklist.uncertain if place in column]] = -1
        labels[row, [column[place] for place in checklist.present]] = 1
    return labels


def train(
    checklists: Sequence[Checklist],
    bags: Mapping[Taxon, Bag],
    gazetteer: Gazetteer,
    width: int = WIDTH,
    epochs: int = EPOCHS,
    fewest_uses: int = FEWEST_USES,
) -> RangeModel:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    uses = Counter(token for checklist in checklists for token in bags[checklist.taxon])
    tokens = sorted(t for t, n in uses.items() if n >= (fewest_uses if ":" in t else FEWEST_WORD_USES))
    vocabulary = {token: row for row, token in enumerate(tokens)}
    inputs = encode([bags[checklist.taxon] for checklist in checklists], vocabulary)
    places = covered_places(checklists)
    column = {place: row for row, place in enumerate(places)}
    labels = label_matrix(checklists, column)
    counties = np.array([place.level is Level.COUNTY for place in places])
    by_county = np.asarray((labels[:, counties] >= 0).any(axis=1))

    where = torch.from_numpy(geography(places, gazetteer))
    embedding = torch.nn.EmbeddingBag(len(tokens), width, mode="sum", sparse=True)
    torch.nn.init.normal_(embedding.weight, std=0.02)
    token_bias = torch.nn.Parameter(torch.zeros(width))
    hidden, locate = torch.nn.Linear(width, HIDDEN), torch.nn.Linear(where.shape[1], HIDDEN + 1, bias=False)
    dense = torch.optim.AdamW([token_bias, *hidden.parameters(), locate.weight], RATE, weight_decay=0.05)
    optimizers = (dense, torch.optim.Adagrad(embedding.parameters(), TOKEN_RATE))
    # Few species have county maps, so each is shown more often.
    epoch = np.repeat(np.arange(len(checklists)), np.where(by_county, COUNTY_REPEATS, 1))
    steps = epochs * -(-len(epoch) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(dense, RATE, total_steps=steps, pct_start=0.1)
    scales = {False: ~counties, True: counties}
    tasks = [
        (is_county, where[torch.from_numpy(some)], labels[:, some])
        for is_county, some in scales.items()
        if some.any()
    ]

    with torch.sparse.check_sparse_tensor_invariants(False):
        for _ in range(epochs):
            order = random.permutation(epoch)
            for rows in np.split(order, range(BATCH, len(order), BATCH)):
                batch = inputs[rows]
                weights = functional.dropout(torch.from_numpy(batch.data), TOKEN_DROPOUT)
                summed = embedding(*map(torch.from_numpy, (batch.indices, batch.indptr[:-1])), weights)
                taxa = functional.dropout(hidden(torch.relu(summed + token_bias)).relu(), DROPOUT)
                loss = torch.zeros(())
                for is_county, located, known in tasks:
                    chosen = by_county[rows] == is_county
                    # Counties are many and alike, so a step looks at a sample and weighs each less.
                    picks = random.choice(len(located), 256) if is_county else np.arange(len(located))
                    target = torch.from_numpy(known[rows[chosen]][:, picks]).float()
                    vectors = locate(located[torch.from_numpy(picks)])
                    log_odds = taxa[torch.from_numpy(chosen)] @ vectors[:, 1:].T + vectors[:, 0]
                    errors = functional.binary_cross_entropy_with_logits(log_odds, target, reduction="none")
                    loss = loss + (errors * (target >= 0)).sum() * (COUNTY_WEIGHT if is_county else 1) / BATCH
                loss.backward()
                for optimizer in optimizers:
                    optimizer.step()
                    optimizer.zero_grad()
                schedule.step()

    vectors = locate(where)
    fitted = {
        "tokens": embedding.weight,
        "token_bias": token_bias,
        "hidden": hidden.weight.T,
        "hidden_bias": hidden.bias,
        "places": vectors[:, 1:],
        "place_bias": vectors[:, 0],
        "usual": torch.from_numpy(logit(((labels == 1).sum(axis=0) + 0.5) / ((labels >= 0).sum(axis=0) + 1))),
    }
    arrays: dict[str, Any] = {name: np.ascontiguousarray(t.detach().float()) for name, t in fitted.items()}
    # The tokens are most of a profile's size, and a byte for each weight is enough.
    scale = np.abs(arrays["tokens"]).max(axis=1) / 127
    arrays |= {"tokens": np.round(arrays["tokens"] / scale[:, None]).astype(np.int8), "token_scale": scale}
    codes = {str(place.code): row for place, row in column.items()}
    return RangeModel(vocabulary, codes, [universe(place) for place in places], arrays)
