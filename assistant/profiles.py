"""The occurrence profiles that these settings call for: the user's own before the shipped ones."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from assistant.settings import Settings
from measures import profile, profile_file
from measures.confidence import ConfidenceModel
from measures.evidence.grid import GridModel
from measures.records.weight import RecordsModel
from retrieval.errors import UnusableInputError

T = TypeVar("T")


class Profiles:
    def __init__(self, settings: Settings) -> None:
        found = profile_file.find(profile.EVIDENCE_FILE, settings.data_dir)
        if found is None:
            raise UnusableInputError("The evidence profile is missing. Reinstall Surefinch.")
        self.evidence_file, self.evidence = found, profile.load_evidence(found)
        model = "" if settings.quick else settings.model_id
        own = sorted((settings.data_dir / "profiles").glob(f"{profile.CALIBRATED}--*.safetensors"))
        calibrated = [m for m in map(self._calibrated, own) if m and m.language_model in ("", model)]
        self.confidence = sorted(calibrated, key=lambda m: (not m.language_model, -len(m.sources)))
        """The first that covers a pair judges it."""
        if general := model and profile_file.find(profile.confidence_file(model), settings.data_dir):
            self.confidence.append(profile.load_confidence(general, found))

    def _calibrated(self, path: Path) -> ConfidenceModel | None:
        try:
            return profile.load_confidence(path, self.evidence_file)
        except UnusableInputError as error:  # Without it, every confidence is still a calibrated one.
            print(f"surefinch: {error}", file=sys.stderr)
            return None

    def usable(self, sources: Collection[str]) -> list[ConfidenceModel]:
        """Calibration is never borrowed, so a profile stands down when one of its sources is missing."""
        return [model for model in self.confidence if set(model.sources) <= set(sources)]

    @cached_property
    def grids(self) -> GridModel:
        return self._beside(profile.GRIDS_FILE, profile.load_grids, "Maps and lists")

    @cached_property
    def records(self) -> RecordsModel:
        return self._beside(profile.RECORDS_FILE, profile.load_records, "Records and checklists")

    def _beside(self, name: str, load: Callable[[Path, Path], T], user: str) -> T:
        if not (path := self.evidence_file.with_name(name)).exists():
            raise UnusableInputError(f"{user} need the profile {path}. Fit it with “surefinch refit”.")
        return load(path, self.evidence_file)
