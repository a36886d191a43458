"""Every installed LSTM model, read, written back, and compared in stock Tesseract."""

import time
from pathlib import Path

from benchmarks.choices import data
from benchmarks.common import TRAIN, new_folder, run, table
from lstmcore.tessformat import container
from lstmcore.tessformat.installed import find_model
from lstmcore.tessformat.traineddata import read_traineddata, write_traineddata


def stock_models() -> None:
    """The models of the `tesseract` on the PATH and two float ones, written back (1 s each)."""
    seconds: list[float] = []
    equal = 0
    for folder in (find_model("frk").parent, data("models")):
        copies = new_folder()
        # All are written first, because some models load another one from the same folder.
        for language, spent in _write_back(folder, copies).items():
            seconds.append(spent)
            equal += _read_line(folder, language) == _read_line(copies, language)
    table(
        "Models, Same words and boxes and confidences, Longest read in seconds",
        [(len(seconds), equal, f"{max(seconds):.2f}")],
    )


def _write_back(folder: Path, copies: Path) -> dict[str, float]:
    """Copy each LSTM model through lstmcore, and return the seconds of reading it."""
    seconds = {}
    for path in sorted(folder.rglob("*.traineddata")):
        if container.LSTM in container.read_components(path):
            began = time.perf_counter()
            model = read_traineddata(path)
            name = path.relative_to(folder)
            seconds[str(name.with_suffix(""))] = time.perf_counter() - began
            write_traineddata(copies / name, model)
    return seconds


def _read_line(folder: Path, language: str) -> str:
    image = min(data(TRAIN).glob("*.png"))
    options = "--psm", 13, "--oem", 1, "--tessdata-dir", folder, "-c", "tessedit_create_tsv=1"
    return run("tesseract", image, "stdout", "-l", language, *options).output
