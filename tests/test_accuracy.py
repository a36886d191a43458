"""A short run of the default network on print-like lines, scored on prose that it never saw.

The limit is several times the usual CER, so that only a broken recipe exceeds it.
"""

import json
import sys

import pytest

from benchmarks.scoring import score
from lstmcore.rendering.fonts import bundled_font
from tests.workflow.runs import CHECKOUT, run

pytestmark = pytest.mark.slow

LSTMCORE = (sys.executable, "-m", "lstmcore")
HIGHEST_CER = 5


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("print")
    paragraphs = (CHECKOUT / "data" / "sample.txt").read_text("utf-8").splitlines()
    parts = {"train": (paragraphs[4:], 1000, 0.85), "test": (paragraphs[:4], 100, 0)}
    for seed, (name, (texts, count, shuffled)) in enumerate(parts.items()):
        (home / f"{name}.txt").write_text("\n".join(texts), "utf-8")
        options = [f"--font={bundled_font('DejaVuSerif')}", f"--lines={count}", f"--seed={seed}"]
        options += ["--set=render.max_characters=24", f"--set=render.shuffled_share={shuffled}"]
        run([*LSTMCORE, "render", f"{name}.txt", "--output", name, *options], home)
    run([*LSTMCORE, "train", "train", "--test-data", "test", "--epochs", "5"], home)
    return home


@pytest.fixture
def reported(home):
    return json.loads((home / "results/model/metrics.json").read_text("utf-8"))["test"]["cer"]


def test_unseen_prose_is_read(reported):
    assert reported < HIGHEST_CER


@pytest.mark.parametrize(("name", "tolerance"), [("model", 0.1), ("model_fast", 1)])
def test_stock_tesseract_reads_it_as_well_as_reported(home, reported, tesseract, name, tolerance):
    cer = score(home / "results" / "model" / f"{name}.traineddata", home / "test")
    assert cer == pytest.approx(reported, abs=tolerance)
