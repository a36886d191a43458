"""The verdict in words, for the end of a run and the top of the report."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lstmcore.corpus.faults import counted
from lstmcore.documents import Document, read_document
from lstmcore.evaluation.scores import HELD_OUT, too_little_to_tell
from lstmcore.report.page_scores import advice
from lstmcore.runfolder import layout

MODEL_LABELS = {"start": "start model", "float": "new model", "int8": "its fast version"}


def print_closing_lines(folder: Path, name: str) -> None:
    """Print the result that a run's folder holds."""
    record, metrics = read_document(folder / layout.RECORD), read_document(folder / layout.METRICS)
    lines = ["", *closing_lines(metrics, record["earlier"]), ""]
    lines += [f"Model: {layout.model_file(folder, name)}", f"Report: {folder / layout.REPORT}"]
    if "best_run" in record:
        lines.append(f"Comparison: {folder / layout.COMPARISON}")
    if "folder" in record["earlier"]:
        lines.append(f"The earlier results are kept in {folder / record['earlier']['folder']}")
    lines.append(f"To read a page: {metrics['usage']}")
    # Neither a closed stdout, as `head` leaves it, nor a path that is not UTF-8 may fail a run.
    if sys.stdout is None:
        return
    with suppress(OSError), open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        stdout.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


def closing_lines(metrics: Document, earlier: Document) -> Iterator[str]:
    """Give the error rates on the test lines or else the validation lines, and the warnings.

    `earlier` is what run.json says of the model that this one replaced.
    """
    part = next((part for part in HELD_OUT if part in metrics), None)
    if part is None:
        yield "No lines were held back from training, so the error rate is unknown."
    else:
        yield from _rates(part, metrics[part])
        yield from _against_earlier(part, metrics[part], earlier)
    for kind, scores in [*metrics.get("pages", {}).items()][:1]:
        yield from _page_rates(kind, scores)
    too_few = caution(metrics[part]) if part else ""
    for warning in filter(None, [too_few, *metrics["warnings"]]):
        yield f"Note: {warning}"


def usage_command(model: Path, vertical: bool, mode: int | None = None) -> str:
    """Return the shell command that reads a page with a model file."""
    if model.suffix != ".traineddata":
        return shlex.join(["lstmcore", "recognize", str(model.absolute()), "line.png"])
    options = ["--tessdata-dir", str(model.absolute().parent), "-l", model.stem]
    # Only a block of vertical text is turned before it is read.
    mode = mode or (5 if vertical else 3)
    options += ["--psm", str(mode)] * (mode != 3)
    return shlex.join(["tesseract", "page.png", "stdout", *options])


def caution(scores: Document) -> str:
    """Say so if a set of lines is too small for its figure to mean much."""
    if not too_little_to_tell(scores):
        return ""
    return (
        f"So little text ({scores['characters']:,} characters) gives only a rough idea of the "
        "error rate. For a figure to rely on, give more lines as --test-data."
    )


def _rates(part: str, scores: Document) -> Iterator[str]:
    lines = counted(scores["lines"], f"{part} line")
    yield f"Misread characters (character error rate, CER) on the {lines}:"
    for kind, score in scores["models"].items():
        low, high = score["cer_interval"]
        yield f"{_row(kind, score['cer'])}  (likely between {low:.2f}% and {high:.2f}%)"


def _page_rates(part: str, scores: Document) -> Iterator[str]:
    pages = counted(scores["pages"], f"whole {part} page")
    yield f"CER on {pages}, where Tesseract also has to find the lines:"
    for kind, modes in scores["models"].items():
        yield _row(kind, modes[str(scores["psm"])]["cer"])
    if scores["recommended_psm"] != scores["psm"]:
        yield advice(scores)


def _row(kind: str, cer: float) -> str:
    return f"  {MODEL_LABELS[kind]:<16}{cer:7.2f}%"


def _against_earlier(part: str, new: Document, earlier: Document) -> Iterator[str]:
    """Compare the model with the one that it replaced."""
    if earlier.get("same_model"):
        yield "The model is the same as before."
    elif old := earlier.get(part):
        (low, high), verdict = new["cer_interval"], "about as well as"
        if not low <= old["cer"] <= high:
            verdict = "better than" if new["cer"] < old["cer"] else "worse than"
        seen = " and may have been trained on some of them" * (part in earlier["has_seen"])
        yield (
            f"The new model reads {verdict} the one that it replaces, which has {old['cer']:.2f}% "
            f"on the same lines{seen}."
        )
