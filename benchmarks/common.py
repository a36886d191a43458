"""How commands are run and timed, and tables printed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.choices import CHOICES, data
from benchmarks.datasets import evenly_spaced
from lstmcore.config.network import DEFAULT_SPEC
from lstmcore.errors import LstmcoreError

CHECKOUT = Path(__file__).resolve().parents[1]
TRAIN, TEST, FEW = "fraktur/train", "fraktur/test", "fraktur/few"
FRM = "models/frm.traineddata"
LSTMCORE = (sys.executable, "-m", "lstmcore")

LARGE_SPECS = {
    f"Lfx{size}": f"[1,48,0,1 Ct3,3,16 Mp3,3 Lfys64 Lfx96 Lrx96 Lfx{size} O1c1]"
    for size in (384, 512)
}
STOCK_SPECS = {"default": DEFAULT_SPEC, **LARGE_SPECS}


class Finished(NamedTuple):
    """A command's output, wall seconds, and the peak memory of its largest process in MB."""

    output: str
    seconds: float
    megabytes: float


class Trained(NamedTuple):
    """A whole `lstmcore train` command."""

    folder: Path
    seconds: float
    megabytes: float

    @property
    def metrics(self) -> dict[str, Any]:
        return json.loads((self.folder / "metrics.json").read_text("utf-8"))

    @property
    def lines_per_second(self) -> float:
        return self.metrics["lines_trained"] / self.metrics["training_seconds"]

    def model(self, suffix: str = "") -> Path:
        return self.folder / f"{self.folder.name}{suffix}.traineddata"


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="lstmcore-benchmarks-")


def new_folder() -> Path:
    """Make a folder that lasts until the benchmarks end."""
    return Path(tempfile.mkdtemp(dir=_scratch().name))


def run(*command: object, threads: int = 1) -> Finished:
    """Run a command, and stop if it fails. `threads` holds back Tesseract's programs."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        stock = command[0] in ("tesseract", "lstmtraining", "lstmeval")
        environment = os.environ | {"OMP_THREAD_LIMIT": str(threads)} if stock else None
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            shown = " ".join(map(str, command[:5]))
            raise LstmcoreError(f"{shown} failed:\n{errors.read().decode()[-2000:]}")
        return Finished(output.read().decode(), seconds, usage.ru_maxrss / 1024)


def train(*arguments: object) -> Trained:
    """Train with the chosen seed and cores, unless the arguments name others."""
    output = new_folder()
    options = {"--seed": CHOICES.seed, "--cores": CHOICES.cores, "--name": "model"}
    given = (f"{option}={value}" for option, value in options.items() if value is not None)
    changes = sets(*CHOICES.settings or ())
    finished = run(*LSTMCORE, "train", *given, *arguments, *changes, "--output", output)
    return Trained(output / "model", finished.seconds, finished.megabytes)


def compile_kernels(*arguments: object) -> None:
    """Fill the kernel cache with a tiny run, so that no timed one has to."""
    train(data(FEW), "--epochs", 0.5, *arguments)


def sets(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


def subset(count: int) -> Path:
    """Copy evenly spaced lines of the Fraktur training set to a folder."""
    source, folder = data(TRAIN), new_folder()
    for truth in evenly_spaced(sorted(source.glob("*.gt.txt")), count):
        for path in source.glob(f"{truth.name.removesuffix('gt.txt')}*"):
            shutil.copyfile(path, folder / path.name)
    return folder


def table(header: str, rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured. Commas separate the header's titles."""
    titles = header.split(", ")
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
