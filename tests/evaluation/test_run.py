import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from lstmcore.corpus.splitting import ROLES
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scores import score
from lstmcore.evaluation.scoring import read_and_score
from lstmcore.evaluation.store import read_evaluation
from lstmcore.evaluation.suspects import log_odds
from lstmcore.images.decode import read_image
from lstmcore.model.trained_lines import among
from lstmcore.report.advice import next_steps
from lstmcore.report.summary import closing_lines, usage_command
from lstmcore.tessformat.installed import followed_version
from lstmcore.tessformat.loading import load_model
from tests.evaluation.conftest import SWAPPED
from tests.samples import page_of, pairs

STEP_INPUTS = ("measured", "start.h5", "best.h5", "decisions.json")


def test_metrics_hold_the_promised_keys(run):
    metrics = run.metrics
    lines = metrics["lines"]
    assert metrics["lines_trained"] == 12 * lines["train"]
    assert metrics["training_seconds"] > 0
    assert (lines["train"] + lines["validation"], lines["test"], lines["rejected"]) == (300, 40, 1)
    assert metrics["validation"]["cer"] == metrics["validation"]["models"]["float"]["cer"] < 15
    assert list(metrics["test"]["models"]) == ["float", "int8"]
    assert metrics["merging"]["minibatches"] >= metrics["max_change"]["minibatches"] > 0
    assert metrics["data_hash"] == run.corpus.content_id
    assert metrics["settings"]["train"]["epochs"] == 12


@pytest.mark.parametrize("kind", [0, 1], ids=["float", "int8"])
def test_the_reported_rates_are_those_of_stock_tesseract(run, tesseract, kind):
    images, truths = pairs(run.folder / "test")
    expected = score(truths, tesseract(run.models[kind], images))
    assert expected["cer"] > 0
    assert list(run.metrics["test"]["models"].values())[kind] == expected


def test_the_printed_command_reads_a_page(run, tesseract, tmp_path):
    images, truths = (each[-12:] for each in pairs(run.folder / "lines"))
    page_of(images).save(tmp_path / "page.png")
    command = run.metrics["usage"]
    done = subprocess.run(shlex.split(command), cwd=tmp_path, capture_output=True, text=True)
    assert len(set(done.stdout.split()) & set(truths)) >= 6


@pytest.mark.parametrize(
    ("lines", "wrong", "told"),
    [(4, 0, True), (9, 3, True), (12, 0, True), (500, 0, False), (20, 15, False)],
)
def test_a_rate_comes_with_its_interval_and_a_word_on_too_few_lines(lines, wrong, told):
    scores = score(["a" * 40] * lines, ["a" * 39] * wrong + ["a" * 40] * (lines - wrong))
    metrics = {"validation": scores | {"models": {"float": scores}}, "warnings": []}
    said = [*closing_lines(metrics, {})]
    assert "between {:.2f}% and {:.2f}%".format(*scores["cer_interval"]) in said[1]
    assert ("only a rough idea" in said[-1]) == told


def test_intervals_of_a_few_lines_cover_the_true_rate():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        texts = ["a" * (40 - wrong) for wrong in rng.binomial(40, 0.015, 4)]
        low, high = score(["a" * 40] * 4, texts)["cer_interval"]
        covered += low <= 1.5 <= high
    assert covered >= 93


def test_swapped_transcriptions_are_the_most_suspect(run):
    _, findings = read_evaluation(run.folder / "evaluation.h5")
    partners = {
        Path(line["name"]).name: Path(line["resembles"] or "").name for line in findings["suspects"]
    }
    swaps = zip(SWAPPED, reversed(SWAPPED), strict=True)
    assert len(partners) <= 13
    assert partners.keys() >= set(SWAPPED)
    assert "probably wrong transcriptions" in run.metrics["notes"][-1]
    assert sum(partners[name] == other for name, other in swaps) >= 5


def test_a_fine_tune_shows_three_models_side_by_side(run, tmp_path):
    steps = run.fork(tmp_path, start_model=str(run.models[1]), network__spec=None, train__epochs=1)
    steps.train()
    steps.export()
    metrics = steps.evaluate()
    models = metrics["test"]["models"]
    assert list(models) == ["start", "float", "int8"]
    assert models["start"] == run.metrics["test"]["models"]["int8"]
    heading, *rows = [*closing_lines(metrics, {})][:4]
    assert "test lines" in heading
    for row, label, scores in zip(rows, ("start", "new", "fast"), models.values(), strict=True):
        assert label in row
        assert f" {scores['cer']:.2f}%  (" in row


def test_lines_that_the_network_cannot_learn_are_reported_as_rejected(run, tmp_path, monkeypatch):
    line, texts = run.corpus.train[-1], list(run.corpus.texts)
    texts[line] = "12" * 100
    monkeypatch.setattr(run.corpus, "texts", texts)
    for file in (*run.models, *(run.folder / name for name in STEP_INPUTS)):
        shutil.copy(file, tmp_path)
    lines = run.fork(tmp_path).evaluate()["lines"]
    assert lines["rejected_by_kind"] == {"missing partner": 1, "text too long": 1}
    assert lines["found"] - 2 == lines["usable"] == sum(lines[role] for role in ROLES)
    _, findings = read_evaluation(tmp_path / "evaluation.h5")
    assert run.corpus.names[line] in [row[0] for row in findings["rejected"]["rows"]]


def test_the_command_for_a_vertical_model_turns_the_image():
    assert usage_command(Path("columns.traineddata"), vertical=True).endswith("--psm 5")


def test_a_sure_difference_outranks_a_longer_one_in_a_ruined_image(run):
    images, truths = pairs(run.folder / "lines")
    clear, truth = read_image(images[-1]), truths[-1]
    ruined = (clear + np.random.default_rng(0).normal(0, 150, clear.shape)).clip(0, 255)
    lines = LineSet(
        "abc",
        [truth[:3] + truth[5:], truth, truth],
        [clear.view, ruined.astype(np.uint8).view, clear.view],
    )
    with Workers(1) as workers:
        reader = Recognizer(load_model(run.models[0]), workers, (5, 3, 0))
        scored = read_and_score(reader, lines)
        dropped, unsure, right = log_odds(reader, scored)
    assert Levenshtein.distance(truth, scored.texts[1]) > 2
    assert dropped > unsure > right == 0


def test_validation_figures_are_of_the_model_that_never_saw_those_lines(run):
    assert run.metrics["delivery"]["finished_on_all_lines"]
    assert "before it went on to train on these lines" in run.metrics["notes"][0]
    assert run.metrics["notes"][0] not in run.metrics["warnings"]
    lines, unaware = (
        LineSet.of(run.corpus, run.corpus.validation),
        load_model(run.folder / "measured"),
    )
    assert not any(among(unaware.trained_lines, run.corpus.digests(run.corpus.validation)))
    with Workers(1) as workers:
        scored = read_and_score(Recognizer(unaware, workers, followed_version()), lines)
    assert run.metrics["validation"]["models"]["float"] == scored.scores


@pytest.mark.parametrize(
    ("own", "start", "others", "advice"),
    [
        (4, None, [], "Train for longer, with --epochs 24"),
        (0, None, [], "Transcribe more lines"),
        (0, None, [], "--untranscribed"),
        (0, None, [], "were misread, and are rare in training: q"),
        (0, None, [{"name": "frk", "cer": 20}], "Try --start-model frk"),
        (0, 30, [{"name": "frk", "cer": 10}], "Try --start-model frk"),
    ],
)
def test_the_advice_follows_the_evidence(run, own, start, others, advice):
    metrics = run.metrics | {"training_sample": {"cer": own}, "start_sample_cer": start}
    metrics["test"] |= {"cer": 5, "cer_interval": [4, 6]}
    findings = {"characters": [{"character": "q", "missed": 2}, {"character": "a", "missed": 9}]}
    said = " ".join(next_steps(metrics, findings, ["a" * 50, "q"], others))
    assert advice in said
    assert ("--start-model" in said) == bool(others)
