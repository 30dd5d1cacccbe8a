"""Saving and loading the profiles for occurrence, and refusing those that are out of date.

The evidence profile records the edition of the data behind its features. Each other profile records the
checksum of the evidence profile that it was fitted on top of.
"""

import hashlib
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from measures import profile_file as file
from measures.history import History
from measures.llm.reading import PROCEDURE
from measures.occurrence.confidence import ConfidenceModel, Predictor
from measures.occurrence.evidence_model import EvidenceModel, Specialist
from measures.occurrence.grid import GridModel
from measures.occurrence.networks import Networks
from measures.occurrence.origin import OriginModel
from measures.occurrence.range_model import RangeModel
from measures.occurrence.uncertainty import Vote
from measures.trees import Trees
from retrieval.library import STATUS_FILE, edition
from retrieval.taxa.spelling import WORDS
from retrieval.taxa.taxonomy import Taxon
from retrieval.taxa.unlisted import unlisted_genera
from retrieval.text import Text

EVIDENCE_FILE, GRIDS_FILE = "evidence.safetensors", "grids.safetensors"
ORIGIN_FILE, SPECIES_FILE = "origin.safetensors", "species.safetensors"
CALIBRATED = "calibrated"
RELEASED_DATA = {"status.toml": "f7539d96", "genera.txt": "0f2846ad", "words.toml": "7b6ea130"}
"""The `feature_data` of release 0.1.0, whose evidence profiles do not record it. Never update this."""


def feature_data() -> dict[str, str]:
    """Digests of the data that feeds features, besides the files that `edition()` covers."""
    return file.digests(
        {
            "status.toml": tomllib.loads(STATUS_FILE.read_text(encoding="utf-8")),
            "genera.txt": unlisted_genera(),
            "words.toml": WORDS["wrong_pages"],  # The rest of the file only decides which taxon a name means.
        }
    )


def confidence_file(language_model: str) -> str:
    return f"{file.stem_for(language_model)}.safetensors"


def calibrated_file(model: ConfidenceModel) -> str:
    """A name by which a calibration replaces an earlier one only for the same model, sources and domains."""
    scope = hashlib.sha256(repr((sorted(model.sources), model.domains)).encode()).hexdigest()[:8]
    return f"{CALIBRATED}--{file.stem_for(model.language_model or 'quick')}--{scope}.safetensors"


def save_evidence(model: EvidenceModel, path: Path, about: file.Header) -> Path:
    header = {"about": about, "completeness": model.completeness, "least_spread": model.least_spread}
    arrays = _curve_arrays(model)
    for name, network in vars(model.networks).items():
        if network:
            header[name] = {"places": network.places, "universes": network.universes}
            arrays |= file.in_folder(name, network.weights)
            arrays[f"vocabularies/{name}"] = file.pack("\n".join(network.vocabulary).encode())
    arrays["specialist"] = file.pack(model.specialist.trees.model)
    arrays["counties"] = file.pack(model.specialist.county_trees.model)
    arrays["generalist"] = file.pack(model.generalist.model)
    return file.save(path, header | {"index": edition(), "data": feature_data()}, arrays)


def weighs_sources(path: Path) -> bool:
    """False for an evidence profile of format 1 or 2, whose trees know only the pages."""
    with file.refusing_damage(path):
        return "completeness" in file.read_header(path)


def load_evidence(path: Path) -> EvidenceModel:
    with file.opened(path) as (header, arrays):
        if header["index"] != edition():
            raise ValueError(Text("profiles.cause.other_edition"))
        file.check_data(header.get("data", RELEASED_DATA), feature_data())
        if "vocabulary" in arrays:  # Formats 1 and 2 have one network, and no folder for it.
            header["ranges"], arrays["vocabularies/ranges"] = header, arrays["vocabulary"]
        networks = {}
        for name, packed in file.under("vocabularies", arrays).items():
            vocabulary = {token: row for row, token in enumerate(file.unpack(packed).decode().split("\n"))}
            places, universes = header[name]["places"], header[name]["universes"]
            networks[name] = RangeModel(vocabulary, places, universes, file.under(name, arrays))
        return EvidenceModel(
            Networks(**networks),
            Specialist(_trees(arrays, "specialist"), _trees(arrays, "counties")),
            _trees(arrays, "generalist"),
            file.under("curves", arrays),
            file.under("transfer", arrays),
            header.get("completeness", {}),
            header.get("least_spread", np.inf),
        )


def save_confidence(
    model: ConfidenceModel, path: Path, evidence: Path, about: file.Header, rows: file.Arrays | None = None
) -> Path:
    header = {
        "language_model": model.language_model,
        "procedure": PROCEDURE,
        "about": about,
        "prediction": asdict(model.predictor),
        "history": model.history.rates,
        "scope": {name: getattr(model, name) for name in ("never_missing", "sampled", "sources", "domains")},
    }
    trees = {f"trees/{side}": file.pack(trees.model) for side, trees in model.trees.items()}
    return _save_above(evidence, path, header, trees | {"curve": model.curve} | (rows or {}))


def load_confidence(path: Path, evidence: Path | None) -> ConfidenceModel:
    """With no `evidence`, the profile is opened whatever it was fitted on, and marked as outgrown."""
    with _opened_above(evidence, path) if evidence else file.opened(path) as (header, arrays):
        if header["procedure"] != PROCEDURE:
            raise ValueError(Text("profiles.cause.other_procedure"))
        return ConfidenceModel(
            header["language_model"],
            Predictor(**header["prediction"] | {"vote": Vote(**header["prediction"]["vote"])}),
            History(header["history"]),
            {side: _trees(arrays, f"trees/{side}") for side in file.under("trees", arrays)},
            arrays["curve"],
            **header["scope"],
            tested=header["format"] > 1 or header["scope"]["domains"] is None,
            own_records=header["about"].get("own_records", False) and bool(header["scope"]["sources"]),
            outgrown=evidence is None,
        )


def save_grids(model: GridModel, path: Path, evidence: Path, about: file.Header) -> Path:
    arrays = _curve_arrays(model) | {"trees": file.pack(model.trees.model)}
    arrays["described"] = file.pack(model.described_trees.model)
    return _save_above(evidence, path, {"about": about}, arrays)


def load_grids(path: Path, evidence: Path) -> GridModel:
    with _opened_above(evidence, path) as (_, arrays):
        return GridModel(
            _trees(arrays, "trees"),
            _trees(arrays, "described"),
            file.under("curves", arrays),
            file.under("transfer", arrays),
        )


def save_origin(model: OriginModel, path: Path, evidence: Path, about: file.Header) -> Path:
    arrays = file.in_folder("curves", model.curves) | {"trees": file.pack(model.trees.model)}
    return _save_above(evidence, path, {"about": about, "least_spread": model.least_spread}, arrays)


def load_origin(path: Path, evidence: Path) -> OriginModel:
    with _opened_above(evidence, path) as (header, arrays):
        return OriginModel(_trees(arrays, "trees"), file.under("curves", arrays), header["least_spread"])


def species_key(taxon: Taxon) -> int:
    """A hash that a species shares with its subspecies and its synonyms."""
    return zlib.crc32((taxon.namesake or taxon.ranked.get("species", taxon)).name.encode())


def save_species(taxa: Iterable[Taxon], path: Path, evidence: Path) -> Path:
    """Store the keys of the species that the evidence model learned from, which no calibration may reuse."""
    keys = np.array(sorted(set(map(species_key, taxa))), dtype=np.uint32)
    return _save_above(evidence, path, {}, {"keys": keys})


def load_species(path: Path, evidence: Path) -> frozenset[int]:
    with _opened_above(evidence, path) as (_, arrays):
        return frozenset(arrays["keys"].tolist())


def _save_above(evidence: Path, path: Path, header: file.Header, arrays: file.Arrays) -> Path:
    return file.save(path, header | {"evidence": file.read_header(evidence)["checksum"]}, arrays)


@contextmanager
def _opened_above(evidence: Path, path: Path) -> Iterator[tuple[file.Header, file.Arrays]]:
    with file.opened(path) as (header, arrays):
        if header["evidence"] != file.read_header(evidence)["checksum"]:
            raise ValueError(Text("profiles.cause.other_evidence", evidence=evidence))
        yield header, arrays


def _trees(arrays: file.Arrays, name: str) -> Trees:
    return Trees(file.unpack(arrays[name]))


def _curve_arrays(model: EvidenceModel | GridModel) -> file.Arrays:
    return file.in_folder("curves", model.curves) | file.in_folder("transfer", model.transfer_curves)
