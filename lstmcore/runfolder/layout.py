"""The names of the files in <output>/<name>."""

from pathlib import Path

CHECKPOINTS = "checkpoints"
BEST = f"{CHECKPOINTS}/best.h5"
COMPARISON = "comparison.tsv"
COMPARISON_JSON = "comparison.json"
CORRECTIONS = "corrections.tsv"  # It is the user's: a run reads it, and never writes it.
DEBUG = "debug"
EARLIER = "earlier"
KEPT = "kept"
LOGS = "logs"
METRICS = "metrics.json"
PAGE_CACHE = "known-pages"
RECORD = "run.json"
REPORT = "report.html"
RUNS = "runs"
SUSPECTS = "suspects.tsv"
WORK = "work"
CORPUS = f"{WORK}/load/corpus.h5"
FROZEN_SETTINGS = f"{WORK}/settings/all.json"

ONLY_RUN = "run"
"""The folder, in work/ and logs/, of the run that is not part of a sweep."""
WHOLE_SWEEP = "sweep"
"""Stands for a run's folder where the best run of a sweep is meant."""
STATE_SUFFIX = ".state"
"""Takes the place of an output's suffix in the name of the folder of its rolling checkpoints."""


def model_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.traineddata"


def published_names(name: str) -> list[str]:
    """Name a run's float and 8-bit models, metrics, report, suspects and chosen checkpoint."""
    models = f"{name}.traineddata", f"{name}_fast.traineddata"
    return [*models, METRICS, REPORT, SUSPECTS, BEST]


def written_names(name: str, sweep: bool) -> list[str]:
    """Name all files that a run, or a whole sweep, publishes."""
    return [*published_names(name), RECORD, *((COMPARISON, COMPARISON_JSON) if sweep else ())]
