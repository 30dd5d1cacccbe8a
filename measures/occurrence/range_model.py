"""The range model: a small neural network from a taxon's words, places and classification to its range.

It was trained on whole checklists, so it knows only their places, and partly memorises their species.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from measures.arrays import Indices, Values
from measures.occurrence.features import Features
from measures.occurrence.range_text import Columns
from retrieval.evidence import RangeDescription
from retrieval.mention import Mention, Role
from retrieval.places.gazetteer import Level, Place, gazetteer, split_area
from retrieval.taxa.spelling import epithet_stem
from retrieval.taxa.taxonomy import Taxon

Bag = dict[str, float]
COLUMNS = (
    "log_odds", "state_log_odds", "below_best", "expected_places", "share", "usual", "lift",
    "members_best", "members_expected",
)  # fmt: skip
MOST_MEMBERS, LARGEST_GROUP = 24, 3_000
WORD = re.compile(r"[a-z]{3,}")
LEAD_CHARACTERS = 900
NCBI_RUNS = (30, 300, 30_000)
"""Lengths of runs of NCBI numbers. A study's taxa are numbered together, and often share a region."""
KIN_AREAS = 24


def area_tokens(mentions: Iterable[Mention], prefix: str = "") -> tuple[list[str], list[str]]:
    """A token for each area that a text names, and one for each place that holds such an area."""
    named, broad, places = [], [], gazetteer().places
    for mention in mentions:
        how = f"{max(mention.role - 1, 0)}{mention.container:d}"
        named.append(f"{prefix}area{how}:{mention.area}")
        broad += [
            f"{prefix}place{how}:{place.index}" for place in places[split_area(mention.area)[0]].ancestry()
        ]
    return named, broad


def weighted(*kinds: Iterable[str]) -> Bag:
    """Tokens of several kinds, each of which carries about the same weight in all."""
    tokens: Bag = {}
    for kind in filter(None, map(dict.fromkeys, kinds)):
        tokens |= dict.fromkeys(kind, len(kind) ** -0.5)
    return tokens


def described_bag(own: Bag, description: RangeDescription) -> Bag:
    """A taxon's `own` bag with its checklist's range in prose, which says far more and so weighs more."""
    named, broad = area_tokens(description.mentions, "range ")
    seasonal = (f"range seasonal:{m.area}" for m in description.mentions if m.role is Role.SEASONAL)
    words = (f"range word:{word}" for word in WORD.findall(description.text.lower()))
    prose = weighted(named, broad, seasonal, words)
    return {token: weight / 2 for token, weight in own.items()} | {
        t: 2 * weight for t, weight in prose.items()
    }


@lru_cache(5_000)
def bag(taxon: Taxon, features: Features) -> Bag:
    """The taxon as weighted tokens."""
    summary, range_index = features.summary(taxon), features.range_index
    named, broad = area_tokens(range_index.grounded(summary.rows))
    epithet = "" if taxon.is_group else taxon.name.split()[-1]
    spelling = [
        f"stem:{epithet_stem(epithet)}",
        f"end:{epithet[-4:]}",
        *(f"start:{epithet[:n]}" for n in (4, 5, 7)),
    ]
    groups = [group for group in taxon.listed.ancestry() if group.is_group]
    listed = taxon.namesake or taxon
    kinds = (
        named,
        broad,
        WORD.findall(summary.page.lead[:LEAD_CHARACTERS].lower()) or ["page:none"],
        [f"called:{word}" for word in WORD.findall(listed.common_name.lower())],
        [f"batch{size}:{listed.ncbi // size}" for size in NCBI_RUNS if listed.ncbi],
        spelling if epithet else [],
        [f"genus:{taxon.name.split()[0]}", *(f"group:{group.ncbi}" for group in groups[:2])],
        [f"group:{group.ncbi}" for group in groups[2:10]] + [f"listed:{taxon.id >= 0}"],
    )
    tokens, kin = weighted(*kinds), summary.area_counts[0]
    top = np.argsort(-kin.share, kind="stable")[:KIN_AREAS]
    weights = np.sqrt(kin.share[top] / (kin.pages + 1)).tolist()
    for area, weight in zip(range_index.areas.numbers[kin.areas[top]].tolist(), weights, strict=True):
        token = f"kin:{split_area(area)[0]}"
        tokens[token] = tokens.get(token, 0) + weight
    return tokens


def members(group: Taxon, features: Features) -> list[Taxon]:
    """An even sample of a group's species."""
    taxonomy = features.library.taxonomy
    numbers = list(taxonomy.species_names(group)) if group.is_group and group.species <= LARGEST_GROUP else []
    return [taxonomy.get(number) for number in numbers[:: len(numbers) // MOST_MEMBERS + 1]]


def encode(bags: Sequence[Bag], vocabulary: dict[str, int]) -> sparse.csr_array:
    """A sparse matrix with a row for each bag and a column for each token of the vocabulary."""
    tokens = np.fromiter(map(vocabulary.get, chain.from_iterable(bags), repeat(-1)), np.int64)
    weights = np.fromiter(chain.from_iterable(map(dict.values, bags)), np.float32)
    known = tokens >= 0
    ends = np.concatenate([[0], np.cumsum(known)])[np.cumsum([0, *map(len, bags)])]
    return sparse.csr_array((weights[known], tokens[known], ends), shape=(len(bags), len(vocabulary)))


def universe(place: Place) -> str:
    """The set of places that one checklist covers: the world's countries, or one country's states."""
    country = place.within(Level.COUNTRY)
    return place.level if country is None or country is place else f"{place.level} in {country.code}"


@dataclass(frozen=True)
class RangeModel:
    """The log-odds of presence are the dot product of a taxon's embedding and a place's, plus a bias."""

    vocabulary: dict[str, int]
    places: dict[str, int]
    """The row of `weights["places"]` for each place code."""
    universes: list[str]
    """The `universe` of each of those rows."""
    weights: dict[str, NDArray[Any]]

    @cached_property
    def _rows_by_universe(self) -> dict[str, Indices]:
        names = np.array(self.universes)
        return {name: np.flatnonzero(names == name) for name in self.universes}

    def embed(self, bags: Sequence[Bag]) -> Values:
        encoded = encode(bags, self.vocabulary)
        used, column = np.unique(encoded.indices, return_inverse=True)
        vectors = self.weights["tokens"][used] * self.weights["token_scale"][used, None]
        summed = sparse.csr_array((encoded.data, column, encoded.indptr), (len(bags), len(used))) @ vectors
        hidden = np.maximum(summed + self.weights["token_bias"], 0)
        return np.maximum(hidden @ self.weights["hidden"] + self.weights["hidden_bias"], 0)

    def everywhere(self, bags: Sequence[Bag]) -> Values:
        """The log-odds of each bag's taxon in every one of `places`."""
        return self.embed(bags) @ self.weights["places"].T + self.weights["place_bias"]

    def columns(
        self,
        taxa: Sequence[Taxon],
        places: Sequence[Place],
        bag_of: Callable[[Taxon], Bag],
        members_of: Callable[[Taxon], Sequence[Taxon]] = lambda _: (),
    ) -> Columns:
        """The features in `COLUMNS`. A place that no checklist covered gives NaN."""
        columns: Columns = {name: np.full(len(places), np.nan, dtype=np.float32) for name in COLUMNS}
        groups = {group: members_of(group) for group in dict.fromkeys(taxa) if group.is_group}
        number = {t: n for n, t in enumerate(dict.fromkeys(chain(taxa, *groups.values())))}
        embeddings = self.embed(list(map(bag_of, number)))
        taxon = np.array([number[t] for t in taxa])
        row = np.array([self.places.get(p.code or "", -1) for p in places])
        state = np.array([self.places.get((p.within(Level.STATE) or p).code or "", -1) for p in places])
        vectors, bias = self.weights["places"], self.weights["place_bias"]
        for name, own in (("log_odds", row), ("state_log_odds", state)):
            log_odds = np.einsum("ij,ij->i", embeddings[taxon], vectors[own]) + bias[own]
            columns[name] = np.where(own >= 0, log_odds, np.nan)
        for rows in self._rows_by_universe.values():  # Each place against the others of its universe.
            pairs = np.flatnonzero(np.isin(row, rows))
            distinct, position = np.unique(taxon[pairs], return_inverse=True)
            everywhere = embeddings[distinct] @ vectors[rows].T + bias[rows]
            columns["below_best"][pairs] = columns["log_odds"][pairs] - everywhere.max(axis=1)[position]
            columns["expected_places"][pairs] = expit(everywhere).sum(axis=1)[position]
        for group, some in groups.items():
            if some and len(pairs := np.flatnonzero((taxon == number[group]) & (row >= 0))):
                log_odds = embeddings[[number[t] for t in some]] @ vectors[row[pairs]].T + bias[row[pairs]]
                columns["members_best"][pairs] = log_odds.max(axis=0)
                columns["members_expected"][pairs] = expit(log_odds).mean(axis=0) * group.species
        columns["share"] = expit(columns["log_odds"]) / columns["expected_places"]
        columns["usual"] = np.where(row >= 0, self.weights["usual"][row], np.nan)
        columns["lift"] = columns["log_odds"] - columns["usual"]
        return columns
