"""`python -m benchmarks` on made-up data, and what it refuses before it runs anything."""

import os
import shutil
import sys

import pytest

from benchmarks.peer_lstmtraining import train_peer
from benchmarks.scoring import readings, score
from tests.samples import rendered_lines, write_lines
from tests.workflow.runs import CHECKOUT, run


def benchmarks(words, data, **options):
    command = [sys.executable, "-m", "benchmarks", *words.split(), "--data", data]
    return run(command, CHECKOUT, **options)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("speed", "no benchmark named speed"),
        ("suspects layers --seed 0", "`layers` does not take --seed"),
        ("data", "has no folder `fraktur`"),
        ("transcribe", "apt-get install chromium tesseract-ocr tesseract-ocr-frk"),
    ],
)
def test_refusals(words, message, tmp_path):
    done = benchmarks(words, tmp_path, succeeds=False, env=os.environ | {"PATH": ""})
    assert message in done.stderr


@pytest.mark.slow
def test_one_case_with_a_seed_and_settings_of_ones_own(tesseract, tmp_path):
    rendered_lines(tmp_path / "fraktur" / "train", 60)
    rendered_lines(tmp_path / "fraktur" / "test", 5, seed=1)
    tiny = "--set train.quick=true --cores 1 --seed 3"
    printed = benchmarks(f"workers --cases 1 {tiny}", tmp_path).stdout
    assert "does not hold the same files" in printed
    assert printed.count("| average |") == 1
    assert "cases 1 to 5" in benchmarks("workers --cases 6", tmp_path, succeeds=False).stderr


def test_the_scorer_counts_edits_per_character_of_the_truth(stock_model, tmp_path):
    write_lines(tmp_path, ["Sleepy child", "The quick brown fox"], size=32, degradation=0)
    (_, first), (_, second) = readings(stock_model("eng"), tmp_path)
    assert "quick" in second
    (tmp_path / "0000.gt.txt").write_text(f"{first}  ¤\n", "utf-8")
    (tmp_path / "0001.gt.txt").write_text(f"¤{second[1:]}", "utf-8")
    assert score(stock_model("eng"), tmp_path) == 100 * 3 / len(f"{first} ¤{second}")


@pytest.mark.slow
def test_the_peer_writes_a_model_that_tesseract_loads(stock_model, tmp_path):
    stock_model("eng")
    if not shutil.which("lstmtraining"):
        pytest.skip("lstmtraining is not installed")
    done = train_peer(rendered_lines(tmp_path, 3), iterations=5)
    assert len(readings(done.model, tmp_path)) == 3
