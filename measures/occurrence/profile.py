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
from measures.occurrence.range_model import RangeModel
from measures.occurrence.records_model import RecordsModel
from measures.occurrence.uncertainty import Vote
from measures.trees import Trees
from retrieval.library import STATUS_FILE, edition
from retrieval.taxa.spelling import WORDS
from retrieval.taxa.taxonomy import Taxon
from retrieval.taxa.unlisted import unlisted_genera
from retrieval.text import Text

EVIDENCE_FILE, GRIDS_FILE = "evidence.safetensors", "grids.safetensors"
RECORDS_FILE, SPECIES_FILE = "records.safetensors", "species.safetensors"
CALIBRATED = "calibrated"
RECORDS_FIELDS = ("counts", "gaps", "gap_domains", "listing_domains")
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
    ranges = model.ranges
    header = {"about": about, "places": ranges.places, "universes": ranges.universes}
    arrays = _curve_arrays(model) | file.in_folder("ranges", ranges.weights)
    arrays["specialist"] = file.pack(model.specialist.trees.model)
    arrays["counties"] = file.pack(model.specialist.county_trees.model)
    arrays["generalist"] = file.pack(model.generalist.model)
    arrays["vocabulary"] = file.pack("\n".join(ranges.vocabulary).encode())
    return file.save(path, header | {"index": edition(), "data": feature_data()}, arrays)


def load_evidence(path: Path) -> EvidenceModel:
    with file.opened(path) as (header, arrays):
        if header["index"] != edition():
            raise ValueError(Text("profiles.cause.other_edition"))
        file.check_data(header.get("data", RELEASED_DATA), feature_data())
        tokens = file.unpack(arrays["vocabulary"]).decode().split("\n")
        vocabulary = {token: row for row, token in enumerate(tokens)}
        ranges = RangeModel(vocabulary, header["places"], header["universes"], file.under("ranges", arrays))
        specialist = Specialist(_trees(arrays, "specialist"), _trees(arrays, "counties"))
        return EvidenceModel(ranges, specialist, _trees(arrays, "generalist"), **_curves(arrays))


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


def load_confidence(path: Path, evidence: Path) -> ConfidenceModel:
    with _opened_above(evidence, path) as (header, arrays):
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
        )


def save_grids(model: GridModel, path: Path, evidence: Path, about: file.Header) -> Path:
    arrays = _curve_arrays(model) | {"trees": file.pack(model.trees.model)}
    return _save_above(evidence, path, {"about": about}, arrays)


def load_grids(path: Path, evidence: Path) -> GridModel:
    with _opened_above(evidence, path) as (_, arrays):
        return GridModel(_trees(arrays, "trees"), **_curves(arrays))


def save_records(model: RecordsModel, path: Path, evidence: Path, about: file.Header) -> Path:
    header = {"about": about} | {name: getattr(model, name) for name in RECORDS_FIELDS}
    curves = file.in_folder("curves", model.count_curves)
    return _save_above(evidence, path, header, curves | {"listings": model.listings})


def load_records(path: Path, evidence: Path) -> RecordsModel:
    with _opened_above(evidence, path) as (header, arrays):
        fields = {name: header[name] for name in RECORDS_FIELDS}
        return RecordsModel(count_curves=file.under("curves", arrays), listings=arrays["listings"], **fields)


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


def _curves(arrays: file.Arrays) -> dict[str, file.Arrays]:
    return {"curves": file.under("curves", arrays), "transfer_curves": file.under("transfer", arrays)}
