"""Whole runs, whose files are then judged by stock Tesseract."""

import json
import subprocess
import sys

import pytest

from lstmcore.metrics import total_errors
from tests.samples import pairs


@pytest.fixture
def train(tmp_path):
    """A function from the arguments of `lstmcore train` to the run's folder and its metrics."""

    def run(*arguments):
        command = [sys.executable, "-m", "lstmcore", "train", *map(str, arguments)]
        command += ["--name", "model", "--output", str(tmp_path / "results")]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        folder = tmp_path / "results" / "model"
        return folder, json.loads((folder / "metrics.json").read_text("utf-8"))

    return run


@pytest.fixture
def stock_errors(tesseract):
    """A function from a model file and a folder of lines to stock Tesseract's errors."""

    def errors(model, folder):
        images, truths = pairs(folder)
        return total_errors(truths, tesseract(model, images))

    return errors
