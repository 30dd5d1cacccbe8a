"""The experiment of Elliott and Fortes: python -m benchmarks.idigbio_paper DATA

Five-fold by species, on 1,500 pairs of fit/idigbio whose species the evidence model has not seen. The sample
of records holds their presences, so a species' own records are no measure. Then the --quick profile from
those species is scored on 1,500 pairs of the benchmark.
"""

import random
import shutil
import sys
from pathlib import Path

from assistant.agent import Agent
from assistant.calibration import evaluation, occurrence
from assistant.calibration.measuring import measure_pairs
from assistant.settings import Settings
from benchmarks.labelled import benchmarks, score, scratch_dir
from benchmarks.tables import header, line
from benchmarks.unseen import agent_without_calibration_species
from measures.occurrence import profile
from measures.training.pairs import read_pairs, sample_for_readings
from retrieval.library import open_library
from retrieval.sources.imports.importer import import_file
from retrieval.sources.imports.store import open_imports
from ui.render.evaluation import headings, row

PAIRS = 1_500
READINGS = Path(__file__).parents[1] / "readings" / "fit.jsonl"


def main(data: Path) -> None:
    with scratch_dir() as folder:
        shutil.copy(READINGS, folder / "readings.jsonl")
        library = open_library(folder)
        import_file(data / "records" / "idigbio-sample.csv.gz", open_imports(folder))
        labelled = read_pairs(data, library)
        pairs, every = (sample_for_readings(labelled, {"idigbio": most}) for most in (PAIRS, len(labelled)))
        rows = random.Random(0).sample(benchmarks(data)["idigbio"], PAIRS)
        unseen = agent_without_calibration_species(data).occurrence.profiles.evidence
        header(*headings())
        for quick, without in ((False, ()), (True, ()), (True, ("imports",))):
            settings = Settings(threshold=0, quick=quick, offline=True, without=without, data_dir=folder)
            pipeline = Agent(settings).occurrence
            pipeline.profiles.evidence = unseen
            model = "`--quick`" if quick else "SmolLM2-360M"
            label = f"{model}, {'nothing' if without else 'sample'} imported"
            measured = measure_pairs(pairs, pipeline, lambda: None).from_pages(unseen, pipeline.features)
            scores = evaluation.evaluate(measured, pipeline, own_records=False).scores
            for name in [evaluation.EVERYTHING] if quick else [evaluation.PAPER_ALONE, evaluation.EVERYTHING]:
                line(*row(f"Five-fold, {label}, {str(name).removeprefix('Refitted, ')}", scores[name]))
            if quick:
                if not without:
                    measured = measure_pairs(every, pipeline, lambda: None)
                    measured = measured.from_pages(unseen, pipeline.features)
                    fitted = occurrence.fit(measured, "", False, measured.evidence.log_odds)
                    path = folder / "profiles" / profile.calibrated_file(fitted.model)
                    fitted.save(path, pipeline.profiles.evidence_file)
                line(*row(f"Benchmark, {label}", score("idigbio", rows, Agent(settings))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
