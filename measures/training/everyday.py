"""Calibrating the generalist for well-known living things, on the model-labelled pairs of everyday.toml."""

import tomllib
from pathlib import Path

import numpy as np
from scipy.special import logit

from measures import calibration
from measures.occurrence.evidence_model import EXTINCT, Stratum, everyday_domain, margin, strata
from measures.occurrence.features import Features
from measures.occurrence.objections import is_extinct
from measures.training.pairs import Pair, taxa_and_places
from measures.trees import Trees
from retrieval.library import Library
from retrieval.resolution import Found

FEWEST_ROWS = 40
DISCOUNT = 0.9
"""Scales the log-odds, as the model that labelled these pairs also chose them, and left out hard ones."""


def everyday_pairs(library: Library, kind: str = "pairs") -> list[Pair]:
    """The labelled pairs of one of the lists in everyday.toml."""
    pairs = []
    for line in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[kind].splitlines():
        name, *codes = (part.strip() for part in line.split("|"))
        if isinstance(taxon := library.taxa.resolve(name), Found):
            for present, listed in zip((True, False), codes, strict=True):
                places = (library.gazetteer.by_code[code.rstrip("+")] for code in listed.split())
                pairs += [Pair(taxon.value, place, present, "everyday") for place in places]
    return pairs


def everyday_curves(generalist: Trees, features: Features) -> calibration.Curves:
    """Curves by domain and stratum. The generalist was fitted on none of these pairs, so all calibrate."""
    pairs = everyday_pairs(features.library)
    columns = features.columns(*taxa_and_places(pairs))
    domains = np.array([everyday_domain(pair.taxon, pair.place, features) for pair in pairs])
    present, stratum = np.array([pair.present for pair in pairs]), strata(columns)
    margins = margin(generalist, columns, np.ones(len(pairs), dtype=bool))
    curves: calibration.Curves = {}
    for domain in filter(None, np.unique(domains).tolist()):
        rows = domains == domain
        fitted = calibration.fit_strata(margins[rows], present[rows], stratum[rows], FEWEST_ROWS)
        # Too few of these species lack range text to show what their relatives' pages are worth.
        fitted.pop(Stratum.RELATIVES, None)
        curves |= {f"{domain}/{name}": DISCOUNT * curve for name, curve in fitted.items()}
    return curves | {EXTINCT: _extinct_curve(features)}


def _extinct_curve(features: Features) -> calibration.Curve:
    """How often a taxon whose page calls it extinct really is. Public lists often count it as present."""
    pairs = everyday_pairs(features.library, "extinct")
    flagged = is_extinct(features.columns(*taxa_and_places(pairs)))
    gone = np.array([not pair.present for pair in pairs])[flagged]
    supported = calibration.wilson(np.array(gone.mean()), np.array(len(gone)), -calibration.SUPPORT_Z)
    return np.full_like(calibration.KNOTS, -DISCOUNT * logit(supported))
