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

MODEL_LABELS = {"start": "start model", "float": "float model", "int8": "8-bit model"}


def print_closing_lines(folder: Path, name: str) -> None:
    """Print the result that a run's folder holds."""
    record = read_document(folder / layout.RECORD)
    lines = closing_lines(folder / layout.METRICS)
    lines[-1:-1] = _against_earlier(folder, record["earlier"])
    lines += [f"Model: {layout.model_file(folder, name)}", f"Report: {folder / layout.REPORT}"]
    if "best_run" in record:
        lines.append(f"Comparison: {folder / layout.COMPARISON}")
    # Neither a closed stdout, as `head` leaves it, nor a path that is not UTF-8 may fail a run.
    if sys.stdout is None:
        return
    with suppress(OSError), open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        stdout.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


def closing_lines(metrics_path: Path) -> list[str]:
    """Give the error rates of a finished run, what needs saying, and how to use the model."""
    metrics = read_document(metrics_path)
    parts = [part for part in HELD_OUT if part in metrics]
    lines = [_rates(part, metrics[part]) for part in reversed(parts)]
    lines += filter(None, (caution(part, metrics[part]) for part in parts[:1]))
    for part, scores in [*metrics.get("pages", {}).items()][:1]:
        lines += [_page_rates(part, scores), advice(scores)]
    return [*lines, *metrics["notes"], f"Use it: {metrics['usage']}"]


def usage_command(model: Path, vertical: bool, mode: int | None = None) -> str:
    """Return the shell command that reads a page with a model file."""
    if model.suffix != ".traineddata":
        return shlex.join(["lstmcore", "recognize", str(model.absolute()), "line.png"])
    options = ["--tessdata-dir", str(model.absolute().parent), "-l", model.stem]
    # Only a block of vertical text is turned before it is read.
    mode = mode or (5 if vertical else 3)
    options += ["--psm", str(mode)] * (mode != 3)
    return shlex.join(["tesseract", "page.png", "stdout", *options])


def with_interval(scores: Document) -> str:
    low, high = scores["cer_interval"]
    return f"{scores['cer']:.2f}% ({low:.2f} to {high:.2f})"


def caution(part: str, scores: Document) -> str:
    """Say so if a set of lines is too small for its figure to mean much."""
    if not too_little_to_tell(scores):
        return ""
    return (
        f"{counted(scores['lines'], f'{part} line').capitalize()} with {scores['characters']:,} "
        "characters are too little to tell how well the model reads. For a figure to rely on, "
        "score more lines with --test-data or `lstmcore evaluate`."
    )


def _rates(part: str, scores: Document) -> str:
    rates = "; ".join(
        f"{MODEL_LABELS[kind]} CER {with_interval(score)}"
        for kind, score in scores["models"].items()
    )
    return f"On {counted(scores['lines'], f'{part} line')}, with 95% intervals: {rates}."


def _page_rates(part: str, scores: Document) -> str:
    rates = "; ".join(
        f"{MODEL_LABELS[kind]} CER {modes[str(scores['psm'])]['cer']:.2f}%"
        for kind, modes in scores["models"].items()
    )
    return f"On {counted(scores['pages'], f'whole {part} page')} in Tesseract: {rates}."


def _against_earlier(folder: Path, earlier: Document) -> Iterator[str]:
    """Compare the model with the one that it replaced."""
    metrics = read_document(folder / layout.METRICS)
    if earlier.get("same_model"):
        yield "The model is the same as before."
    for part in filter(earlier.get, reversed(HELD_OUT)):
        old, new = earlier[part], metrics[part]
        (low, high), verdict = new["cer_interval"], "about as well"
        if not low <= old["cer"] <= high:
            verdict = "better" if new["cer"] < old["cer"] else "worse"
        seen = part in earlier["has_seen"]
        yield (
            f"On the same {new['lines']:,} {part} lines, the new model reads {verdict}: "
            f"CER {with_interval(new)}, against {with_interval(old)} for the earlier one"
            f"{', which may have been trained on some of them' if seen else ''}."
        )
    if "folder" in earlier:
        yield f"The earlier results are kept in {folder / earlier['folder']}."
