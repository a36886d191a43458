"""Errors for the lines transcribed: default runs on small sets, scored in stock Tesseract."""

import shutil
from pathlib import Path
from typing import NamedTuple

from benchmarks.choices import CHOICES, chosen, data
from benchmarks.common import FEW, FRM, TEST, TRAIN, new_folder, subset, table, train
from benchmarks.datasets import BOOKS
from benchmarks.peer_lstmtraining import train_peer
from benchmarks.scoring import score

PEER_ITERATIONS = 3000


class Case(NamedTuple):
    """`lines` is a folder of the data, or a number of Fraktur lines."""

    label: str
    lines: str | int
    test: str
    start: str | None = None
    teaches: bool = False


def _of(folder: str, start: str) -> Case:
    return Case(f"`{folder}` from `{Path(start).stem}`", f"{folder}/train", f"{folder}/test", start)


CASES = (
    *(_of(f"books/{year}", FRM) for year in BOOKS),
    _of("caroline", "lat"),
    _of("arabic", "ara"),
    Case("50 Fraktur lines from scratch", 50, TEST),
    Case("`fraktur/few` from scratch", FEW, TEST),
    Case("50 Fraktur lines from `frk`", 50, TEST, "frk"),
    Case("the same, the rest untranscribed", 50, TEST, "frk", teaches=True),
)


def few_lines() -> None:
    """Small sets with all defaults, beside lstmtraining where it can fine-tune (20 minutes)."""
    header = "Run, CER, CER as reported on validation lines, Seconds, CER of lstmtraining"
    table(header, map(_row, chosen(CASES)))


def _row(case: Case) -> list[object]:
    lines = subset(case.lines) if isinstance(case.lines, int) else data(case.lines)
    start = data(FRM) if case.start == FRM else case.start
    options = ("--start-model", start) if start else ()
    options += ("--untranscribed", _images_only(data(TRAIN))) if case.teaches else ()
    done, test = train(lines, *options), data(case.test)
    rates = score(done.model(), test), done.metrics["validation"]["cer"]
    peer = ""
    if case.start == FRM and not CHOICES.no_peers:  # lstmtraining starts only from a float model.
        peer = f"{score(train_peer(lines, PEER_ITERATIONS, data(FRM)).model, test):.2f}"
    return [case.label, *(f"{rate:.2f}" for rate in rates), f"{done.seconds:.0f}", peer]


def _images_only(source: Path) -> Path:
    folder = new_folder()
    for image in source.glob("*.png"):
        shutil.copyfile(image, folder / image.name)
    return folder
