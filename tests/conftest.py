"""Fixtures for what a machine may lack: the shared data and stock Tesseract."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, fact sheets and peers beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def tesseract():
    """A function that reads line images with stock Tesseract and a given model file."""
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is not installed")

    def read(model, images, *options, psm=13):
        command = ["tesseract", "stdin", "stdout", "--psm", str(psm), "--oem", "1"]
        command += ["--tessdata-dir", str(model.parent), "-l", model.stem, *options]
        done = subprocess.run(
            command,
            input="".join(f"{image}\n" for image in images).encode(),
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
        assert done.returncode == 0, done.stderr.decode()
        text = done.stdout.decode().replace("\u200e", "").replace("\u200f", "")
        return [" ".join(page.split()) for page in text.split("\f")]

    return read


@pytest.fixture(scope="session")
def stock_model(tesseract):
    """A function from a language name to the installed 8-bit model."""
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout

    def find(language):
        path = Path(listing.split('"')[1]) / f"{language}.traineddata"
        if not path.exists():
            pytest.skip(f"Tesseract's {language} model is not installed")
        return path

    return find
