"""The occurrence profiles that these settings call for: the user's own before the shipped ones."""

import shlex
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from assistant.settings import Settings
from measures import profile_file
from measures.llm.reading import PROCEDURE
from measures.occurrence import profile
from measures.occurrence.confidence import ConfidenceModel
from measures.occurrence.grid import GridModel
from measures.occurrence.origin import OriginModel
from retrieval.errors import UnusableInputError
from retrieval.text import Text


def ask_to_renew(path: Path, language_model: str, in_use: bool, has_rows: bool = False) -> None:
    """Name the command that renews a profile which cannot be refitted unasked."""
    model, _, server = language_model.partition("@")
    options = f"--model {model}{' --base-url URL' if server else ''}" if model else "--quick"
    rows = shlex.quote(str(path)) if has_rows else Text("renewal.your_file")
    state = Text("renewal.in_use" if in_use else "renewal.not_in_use", path=path)
    why = Text("renewal.has_rows" if has_rows else "renewal.no_rows")
    print(Text("renewal.command", state=state, why=why, rows=rows, options=options), file=sys.stderr)


class Profiles:
    def __init__(self, settings: Settings, renew: Callable[[Path, Profiles], None]) -> None:
        """`renew` refits a profile of the user's that rests on an earlier evidence model."""
        found = profile_file.find(profile.EVIDENCE_FILE, settings.data_dir)
        if found is None:
            raise UnusableInputError(Text("renewal.no_evidence_profile"))
        earlier = None
        if not profile.weighs_sources(found):
            print(Text("renewal.earlier_evidence", path=found), file=sys.stderr)
            earlier, found = profile.load_evidence(found), profile_file.SHIPPED / profile.EVIDENCE_FILE
        self.evidence_file, self.evidence = found, replace(profile.load_evidence(found), earlier=earlier)
        model = "" if settings.quick else settings.model_id
        own = sorted((settings.data_dir / "profiles").glob(f"{profile.CALIBRATED}--*.safetensors"))
        calibrated = [m for path in own if (m := self._calibrated(path, model, renew))]
        self.confidence = sorted(calibrated, key=lambda m: (not m.language_model, -len(m.sources)))
        """The confidence models in order of preference. The first that covers a pair judges it."""
        if general := model and profile_file.find(profile.confidence_file(model), settings.data_dir):
            is_outgrown = earlier is not None and general.parent != profile_file.SHIPPED
            self.confidence.append(profile.load_confidence(general, None if is_outgrown else found))

    def _calibrated(
        self, path: Path, model: str, renew: Callable[[Path, Profiles], None]
    ) -> ConfidenceModel | None:
        """Load a profile made by `calibrate`. One that cannot be used is reported, and the rest apply."""
        try:
            header, _ = profile_file.load(path)
            if header["language_model"] not in ("", model):
                return None
            is_current = header["evidence"] == profile_file.read_header(self.evidence_file)["checksum"]
            is_readable = header["procedure"] == PROCEDURE
            if header["format"] == 1 or not is_readable:
                ask_to_renew(path, header["language_model"], is_readable, has_rows=header["format"] > 1)
            elif not is_current:
                renew(path, self)
                header, is_current = profile_file.read_header(path), True
            if not (is_readable and header["about"].get("in_use", True)):
                return None
            return profile.load_confidence(path, self.evidence_file if is_current else None)
        except UnusableInputError as error:
            print(f"surefinch: {error}", file=sys.stderr)
            return None

    def usable(self, sources: Collection[str]) -> list[ConfidenceModel]:
        """The confidence models whose sources all answered. Without one, its calibration would not hold."""
        return [model for model in self.confidence if set(model.sources) <= set(sources)]

    @cached_property
    def grids(self) -> GridModel:
        return self._beside(profile.GRIDS_FILE, profile.load_grids)

    @cached_property
    def origin(self) -> OriginModel:
        return self._beside(profile.ORIGIN_FILE, profile.load_origin)

    @cached_property
    def learned(self) -> frozenset[int]:
        """The keys of the species that the evidence model was fitted on."""
        return self._beside(profile.SPECIES_FILE, profile.load_species)

    def _beside[T](self, name: str, load: Callable[[Path, Path], T]) -> T:
        """Load a profile that was fitted together with the evidence model, and so lies beside it."""
        if not (path := self.evidence_file.with_name(name)).exists():
            raise UnusableInputError(Text("renewal.not_fitted", path=path))
        return load(path, self.evidence_file)
