"""Fixtures for what a machine may lack, the public data and stock Tesseract, and made-up print."""

import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks import scoring
from benchmarks.datasets import DATASETS
from benchmarks.fetching import FETCHED
from tests.samples import ARABIC_LINES, write_lines
from tests.transcribe.browser import STORY

BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """The folder of the benchmarks' data. Tests never fetch it."""
    for folder in (FETCHED, BESIDE_THE_CHECKOUT):
        if all((folder / name).is_dir() for name in DATASETS):
            return folder
    return pytest.skip("the public data is absent; `make data` fetches it")


@pytest.fixture(scope="session")
def worn_lines(tmp_path_factory):
    """By language, a folder of rendered lines in which stock models make some errors."""
    root = tmp_path_factory.mktemp("worn")
    texts = {"frk": STORY[:12], "ara": ARABIC_LINES}
    return {name: write_lines(root / name, texts[name], degradation=2) for name in texts}


@pytest.fixture(scope="session")
def tesseract():
    """A function that reads line images with stock Tesseract and a given model file."""
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is not installed")

    def read(model, images, *options, psm=13):
        texts = scoring.tesseract(model, images, *options, psm=psm)
        return [" ".join(text.translate(scoring.INVISIBLE).split()) for text in texts]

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


@pytest.fixture
def model_file(stock_model, request):
    """The same as `stock_model`, but `frm` is the float model of the public data."""

    def find(language):
        if language == "frm":
            return request.getfixturevalue("public_data") / "models" / "frm.traineddata"
        return stock_model(language)

    return find
