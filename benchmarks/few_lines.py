"""Errors for the lines transcribed: default runs on small sets, scored in stock Tesseract."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy import TEST, TRAIN, subset
from benchmarks.common import DATA, FRAKTUR, FRM, new_folder, score, table, tool, train

PEER_ITERATIONS = 3000


class Case(NamedTuple):
    """`lines` makes the training folder. lstmtraining can start only from a float model."""

    label: str
    lines: Callable[[], Path]
    test: Path
    start: object = None
    teaches: bool = False


def _of(folder: Path, start: object) -> Case:
    label = f"`{folder.relative_to(DATA)}` from `{Path(str(start)).stem}`"
    return Case(label, lambda: folder / "train", folder / "test", start)


CASES = (
    *(_of(DATA / "books" / year, FRM) for year in ("1476", "1488", "1500")),
    _of(DATA / "caroline", "lat"),
    _of(DATA / "arabic", "ara"),
    Case("50 Fraktur lines from scratch", lambda: subset(50), TEST),
    Case("`fraktur/few` from scratch", lambda: FRAKTUR / "few", TEST),
    Case("50 Fraktur lines from `frk`", lambda: subset(50), TEST, "frk"),
    Case("the same, the rest untranscribed", lambda: subset(50), TEST, "frk", teaches=True),
)


def few_lines() -> None:
    """Small sets with all defaults, beside lstmtraining where it can fine-tune (20 minutes)."""
    rows = ([*ours(case), _peer(case)] for case in CASES)
    table("Run, CER, CER as reported on validation lines, Seconds, CER of lstmtraining", rows)


def ours(case: Case, *options: object) -> list[object]:
    options += ("--start-model", case.start) if case.start else ()
    options += ("--untranscribed", _images_only(TRAIN)) if case.teaches else ()
    done = train(case.lines(), *options)
    rates = score(done.model(), case.test), done.metrics["validation"]["cer"]
    return [case.label, *(f"{rate:.2f}" for rate in rates), f"{done.seconds:.0f}"]


def _peer(case: Case) -> str:
    if case.start != FRM:
        return ""
    model = new_folder() / "peer.traineddata"
    options = "--start-model", FRM, "--iterations", PEER_ITERATIONS, "--output", model
    tool("peer-lstmtraining", case.lines(), *options)
    return f"{score(model, case.test):.2f}"


def _images_only(source: Path) -> Path:
    folder = new_folder()
    for image in source.glob("*.png"):
        shutil.copyfile(image, folder / image.name)
    return folder
