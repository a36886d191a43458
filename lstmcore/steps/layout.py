"""The names of the files in <output>/<name>."""

from pathlib import Path

CHECKPOINTS = "checkpoints"
COMPARISON = "comparison.tsv"
COMPARISON_JSON = "comparison.json"
KEPT = "kept"
LOGS = "logs"
METRICS = "metrics.json"
RECORD = "run.json"
REPORT = "report.html"
RUNS = "runs"
SUSPECTS = "suspects.tsv"
WORK = "work"


def model_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.traineddata"


def fast_model(model: Path) -> Path:
    """Name the 8-bit file that goes with a float model."""
    return model.with_stem(f"{model.stem}_fast")
