"""Learning from lines without text, and choosing the start model, through the whole workflow."""

import json
import os
import shutil
import signal
from dataclasses import replace

import pytest

from lstmcore.corpus.store import Corpus
from tests.samples import page_of, pairs, rendered_lines, write_lines
from tests.workflow.runs import run, wait_until

pytestmark = pytest.mark.slow

TWO_ROUNDS = ("--set", "teaching.rounds=2")


@pytest.fixture
def mixed(fresh, tmp_path):
    """A project whose folder also has 150 images without text."""
    lines = shutil.copytree(fresh.lines, tmp_path / "lines")
    for number, image in enumerate(pairs(rendered_lines(tmp_path / "more", 150, seed=7))[0]):
        shutil.copy(image, lines / f"spare-{number}.png")
    return replace(fresh, lines=lines)


def test_the_suggested_option_teaches_and_survives_a_kill(mixed, tmp_path):
    told = run([*mixed.command()[:3], "check", mixed.lines], tmp_path, succeeds=False)
    assert f"--untranscribed {mixed.lines}" in told.stdout
    test = rendered_lines(tmp_path / "test", 10, seed=9)
    for image, text in zip(*pairs(test), strict=True):
        shutil.copy(image, mixed.lines / f"same-{image.name}")
        other_look = write_lines(tmp_path / "other", [text], seed=4)
        shutil.copy(other_look / "0000.png", mixed.lines / f"rescanned-{image.name}")
    options = "--untranscribed", mixed.lines, "--test-data", test, *TWO_ROUNDS
    assert "160 lines without text" in mixed.train(*options).stderr
    assert mixed.would_run(*options) == []

    metrics = json.loads((mixed.folder / "metrics.json").read_text())
    assert metrics["lines"]["found"] == 110
    assert metrics["lines_trained"] >= 30 * metrics["lines"]["train"] + 2 * 1000
    assert {review["stage"] for review in metrics["training"]["curve"]} == {0, 1, 2, 3}
    drafts = json.loads((mixed.folder / "work/run/draft-3/drafts.json").read_text())
    with Corpus(mixed.folder / "work/gather/untranscribed.h5") as lines:
        names = [lines.names[line].rpartition("/")[2] for line in drafts["lines"]]
    truths = pairs(tmp_path / "more")[1]
    assert len(names) > 80
    assert all(name.startswith("spare") for name in names)
    right = [
        truths[int(name[6:-4])] == text for name, text in zip(names, drafts["texts"], strict=True)
    ]
    assert sum(right) > 0.9 * len(right)

    whole = mixed.models()
    shutil.rmtree(mixed.folder)
    with mixed.started(*options) as process:
        wait_until((mixed.folder / "work/run/train-2/stage.state/last.h5").exists, process)
        os.killpg(process.pid, signal.SIGKILL)
    mixed.train(*options)
    assert mixed.models() == whole

    (mixed.lines / "spare-0.png").unlink()
    assert "gather" in mixed.would_run(*options)


def test_pages_are_cut_into_lines_and_a_source_without_new_ones_is_refused(
    finished, tesseract, tmp_path
):
    page_of(pairs(rendered_lines(tmp_path / "new", 14, seed=3, length=(9, 12)))[0]).save(
        tmp_path / "page.png"
    )
    (tmp_path / "broken.tif").write_text("II*")
    sources = "--untranscribed", tmp_path / "page.png", "--untranscribed", tmp_path / "broken.tif"
    done = finished.train(*sources, "--", "--until", "gather")
    assert "broken.tif" in done.stderr
    assert "14 lines without text" in done.stderr
    failed = finished.train("--untranscribed", finished.lines, succeeds=False)
    assert "no readable image that is not transcribed" in failed.stderr


def test_auto_starts_from_the_installed_model_that_reads_best(fresh, stock_model, tmp_path):
    (tmp_path / "tessdata").mkdir()
    for language in ("ara", "eng"):
        shutil.copy(stock_model(language), tmp_path / "tessdata")
    lines = rendered_lines(tmp_path / "words", 12, words=["river", "stone", "quick", "brown"])
    options = "--start-model", "auto", "--set", "network.spec=null", "--", "--until", "initialise"
    environment = os.environ | {"TESSDATA_PREFIX": str(tmp_path / "tessdata")}
    told = replace(fresh, lines=lines).train(*options, env=environment).stderr
    assert f"Starting from the model {tmp_path}/tessdata/eng.traineddata" in told
