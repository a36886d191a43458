"""The verdict in words, for the end of a run and the top of the report."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path

from lstmcore.documents import Document, read_document
from lstmcore.runfolder import layout

HELD_OUT = ("test", "validation")
MODEL_LABELS = {"start": "start model", "float": "float model", "int8": "8-bit model"}


def print_closing_lines(folder: Path, name: str) -> None:
    """Print the result that a run's folder holds."""
    lines = closing_lines(folder / layout.METRICS)
    lines += [f"Model: {layout.model_file(folder, name)}", f"Report: {folder / layout.REPORT}"]
    if "best_run" in read_document(folder / layout.RECORD):
        lines.append(f"Comparison: {folder / layout.COMPARISON}")
    # Neither a closed stdout, as `head` leaves it, nor a path that is not UTF-8 may fail a run.
    if sys.stdout is None:
        return
    with suppress(OSError), open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        stdout.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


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
