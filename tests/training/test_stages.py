"""Whole runs: what they learn, what they record, and what they refuse."""

import json
import logging
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image

from lstmcore.errors import LstmcoreError
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored, read_notes, save_model
from lstmcore.training.checkpoint import read_state, write_checkpoint
from lstmcore.training.minibatches import choose_minibatches
from tests.training.toy import Toy, draw, write_lines


def test_a_healthy_run_learns_and_is_never_corrected(finished):
    history = finished.history
    assert finished.events == ["transition", "stop"]
    assert history["selection"]["cer"] < 3
    assert history["lines_trained"] == 14 * history["lines_per_epoch"]
    assert "planned lines" in history["stop_reason"]
    assert history["max_change"]["minibatches"] == history["steps"]
    assert history["max_change"]["global_percent"] == history["merging"]["discarded"] == 0
    json.dumps(history, allow_nan=False)


def test_counters_add_up(finished):
    counters, kinds = finished.history["counters"], finished.history["trainability"]
    assert counters["sample_iteration"] == counters["training_iteration"] == sum(kinds.values())
    assert 0 < kinds["perfect"] == counters["training_iteration"] - counters["learning_iteration"]


def test_the_last_weights_are_delivered_and_checkpoints_pruned(finished):
    selection = finished.history["selection"]
    last, *names = [each["name"] for each in selection["candidates"]]
    assert selection["chosen"] == last
    assert np.array_equal(finished.weights, load_stored(finished.stage_file(1)).weights)
    assert names[4] == "mean of the best 2"
    assert {path.stem for path in finished.checkpoints.glob("*.h5")} == set(names[:4])


def test_last_weights_that_are_clearly_worse_give_way_to_the_best_candidate(toy, finished):
    run, last = toy(), finished.stage_file(1)
    state = read_state(last)
    state.main.weights = state.main.weights[::-1].copy()
    write_checkpoint(run.stage_file(1), load_stored(last), read_notes(last), state, "key")
    selection = run.maintain(run.stage_file(1)).history["selection"]
    best = min(selection["candidates"], key=lambda each: (each["cer"], each["loss"]))
    assert selection["chosen"] == best["name"]
    names = [each["name"] for each in selection["candidates"][1:]]
    kept = [load_stored(finished.checkpoints / f"{name}.h5").weights for name in names[:4]]
    weights = kept + [np.mean(kept[: int(name.split()[-1])], axis=0) for name in names[4:]]
    assert np.array_equal(run.weights, weights[names.index(best["name"])])


def test_named_checkpoints_are_light_and_stage_files_full(finished):
    assert not read_state(next(finished.checkpoints.glob("*.h5"))).candidates
    assert len(read_state(finished.stage_file(1)).candidates) == 4


def test_the_result_does_not_depend_on_cores_and_idle_ones_are_reported(toy, finished, caplog):
    assert np.array_equal(toy().train(cores=5).weights, finished.weights)
    assert "keep 4 of 5 cores busy. To use 5, set merge.minibatch_size=1:20" in caplog.text


@pytest.mark.parametrize(
    ("changes", "lines", "size"),
    [
        ({}, None, 64),
        ({"train__epochs": 14}, None, 16),
        ({"distribute__workers": 2}, None, 32),
        ({"distribute__workers": 4}, None, 16),
        ({"merge__minibatch_size": "1:8"}, None, 8),
        ({}, 60_000, 32),  # a run that may be extended
    ],
)
def test_an_unset_minibatch_suits_the_length_of_the_run(toy, changes, lines, size):
    run = toy(**{"merge__minibatch_size": None, "train__epochs": 400} | changes)
    with run.corpus() as corpus:
        plan = choose_minibatches(corpus, load_stored(run.start), Notes(), run.settings, lines)
    assert plan.full_size == size


@pytest.fixture
def unsure(finished, tmp_path):
    """The file of a model that reads well, but has something left to learn."""
    model, path = load_stored(finished.best), tmp_path / "unsure.h5"
    model.network.matrices[-1].of(model.weights)[:] *= 0.25
    save_model(path, model, "unsure", Notes())
    return str(path)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_other_optimisers_learn_too(toy, unsure, optimizer):
    run = toy(start_model=unsure, train__optimizer=optimizer, train__epochs=3)
    curve = run.train().history["curve"]
    assert curve[-1]["errors"]["loss"] < 0.9 * curve[0]["errors"]["loss"]


def test_a_target_error_rate_stops_early_and_says_so(toy, caplog):
    caplog.set_level(logging.INFO, "lstmcore")
    run = toy(train__target_error_rate=30).train()
    assert run.history["epochs"] < 14
    assert "Training stopped because the training BCER" in caplog.text


def test_frozen_layers_stay(toy, finished):
    run = toy(start_model=str(finished.best), finetune__freeze=[1, 4], train__epochs=1).train()
    model = load_stored(run.stage_file(1))
    moved = [(m.of(model.weights) != m.of(finished.weights)).any() for m in model.network.matrices]
    assert moved == [False, True, False, True]


def test_a_spec_with_too_few_frames_is_refused_before_training(toy):
    with pytest.raises(LstmcoreError, match=r"(?s)cannot learn.*needs \d+ frames.*network.spec"):
        toy(network__spec="[1,12,0,1 Ct3,3,8 Mp3,12 Mp1,1 Lfys12 O1c1]")


def test_bad_lines_are_skipped_or_suspected(finished, tmp_path, caplog):
    lines = write_lines(tmp_path / "lines", 60, seed=1)
    for name, image, text in (("narrow", "ab", "abcdef abcdef"), ("wrong", "abcdef fedcba", "ab")):
        draw(image).save(lines / f"{name}.png")
        (lines / f"{name}.gt.txt").write_text(text)
    validation = [str(write_lines(tmp_path / "validation", 5, seed=2))]
    changes = {"train__epochs": 3, "train__learning_rate": 1e-5, "train__augmentation": 0}
    run = Toy(
        lines,
        tmp_path / "run",
        start_model=str(finished.best),
        validation_data=validation,
        **changes,
    ).train()
    assert "cannot learn 1 training line" in caplog.text
    counters = run.history["counters"]
    assert counters["sample_iteration"] - counters["training_iteration"] == 3
    assert run.history["trainability"]["too_narrow"] == 3
    assert run.history["curve"][-1]["errors"]["skip_ratio"] > 0
    assert "wrong" in run.history["suspicious_lines"][0]
    with h5py.File(run.best) as file, run.corpus() as corpus:
        assert "wrong" in corpus.names[np.nanargmax(file["line_losses"][()])]


def test_a_long_perfect_sample_delay_leaves_perfect_lines_out(toy, unsure):
    def gradient_of_first_step(delay):
        run = toy(start_model=unsure, train__epochs=0.05, train__perfect_sample_delay=delay)
        run.stage(0)
        moments = read_state(run.stage_file(0)).main.moments
        shutil.rmtree(run.folder)
        return moments.first

    assert not np.array_equal(gradient_of_first_step(0), gradient_of_first_step(1000))


def test_upside_down_lines_are_learnt_as_well(toy, finished):
    run = toy(
        start_model=str(finished.best), train__randomly_rotate=True, train__learning_rate=4e-3
    )
    curve = run.train().history["curve"]
    assert curve[0]["errors"]["cer"] > 20 > curve[-1]["errors"]["cer"]


def test_debugging_shows_texts_pictures_and_weights(toy, finished, caplog):
    caplog.set_level(logging.INFO, "lstmcore")
    run = toy(start_model=str(finished.best), train__epochs=1, train__debug_interval=100).train()
    truth, aligned, best = (
        next(line for line in caplog.messages if line.startswith(f"Iteration 100: {title}"))
        for title in ("GROUND  TRUTH", "ALIGNED TRUTH", "BEST OCR TEXT")
    )
    assert truth.split(" : ")[1] == aligned.split(" : ")[1] == best.split(" : ")[1]
    assert "4:Lfx32: 6,272 weights" in caplog.text
    picture = np.asarray(Image.open(run.folder / "debug" / "iteration_0000100.png"))
    assert (picture[..., 0] != picture[..., 1]).any()
