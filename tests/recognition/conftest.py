"""A stock model and lines that it reads without a fault."""

import pytest
from click.testing import CliRunner

from lstmcore.cli.main import main
from lstmcore.tessformat.loading import load_model
from tests.samples import write_lines

TEXTS = [
    "The quick brown fox",
    "Sleepy child",
    "over the lazy dog, twice a day",
    "The answer is 42",
]


@pytest.fixture(scope="session")
def english(stock_model):
    return load_model(stock_model("eng"))


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("lines"), TEXTS, size=32, degradation=0)


@pytest.fixture
def images(folder):
    return sorted(folder.glob("*.png"))


@pytest.fixture
def run(stock_model):
    """Run a command with the English model."""

    def invoke(command, *arguments):
        words = [command, stock_model("eng"), *arguments]
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    return invoke
