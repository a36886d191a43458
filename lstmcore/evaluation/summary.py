"""The verdict in words, for the end of a run and the top of the report."""

import shlex
from pathlib import Path

from lstmcore.evaluation.documents import Document, read_document

HELD_OUT = ("test", "validation")
MODEL_LABELS = {"start": "start model", "float": "float model", "int8": "8-bit model"}


def closing_lines(metrics_path: Path) -> list[str]:
    """Give the error rates of a finished run, what needs saying, and how to use the model."""
    metrics = read_document(metrics_path)
    lines = [_rates(part, metrics[part]) for part in reversed(HELD_OUT) if part in metrics]
    return [*lines, *metrics["notes"], f"Use it: {metrics['usage']}"]


def usage_command(model: Path, vertical: bool) -> str:
    """Return the shell command that reads one line image with a model file."""
    if model.suffix != ".traineddata":
        return shlex.join(["lstmcore", "recognize", str(model.absolute()), "line.png"])
    mode = "5" if vertical else "13"  # Only a block of vertical text is turned before it is read.
    options = ["--tessdata-dir", str(model.absolute().parent), "-l", model.stem, "--psm", mode]
    return shlex.join(["tesseract", "line.png", "stdout", *options])


def _rates(part: str, scores: Document) -> str:
    rates = "; ".join(
        f"{MODEL_LABELS[kind]} CER {score['cer']:.2f}%, WER {score['wer']:.2f}%"
        for kind, score in scores["models"].items()
    )
    return f"On {scores['lines']:,} {part} lines: {rates}."
