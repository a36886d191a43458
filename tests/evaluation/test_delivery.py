from dataclasses import replace

import numpy as np
import pytest

from lstmcore.model.store import load_stored, save_model
from lstmcore.model.trained_lines import has_seen
from lstmcore.tessformat import installed
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.traineddata import write_traineddata


def fine_tune(run, folder, **changes):
    steps = run.fork(folder, start_model=str(run.models[0]), network__spec=None, **changes)
    return steps, load_stored(steps.initialise())


def saved(model, folder):
    save_model(folder / "best.h5", model, "key")
    return folder / "best.h5"


def ruined(model):
    return replace(model, weights=model.weights[::-1].copy())


def test_both_files_hold_the_chosen_weights(run):
    floating, rounded = map(load_model, run.models)
    assert np.array_equal(floating.weights, load_stored(run.folder / "best.h5").weights)
    assert floating.quantised is None
    assert rounded.quantised is not None


def test_a_fine_tune_that_got_worse_delivers_the_start_weights(run, tmp_path):
    steps, start = fine_tune(run, tmp_path)
    decisions = steps.export(saved(ruined(start), tmp_path))
    assert decisions.weights == "start"
    assert decisions.trained_cer > decisions.start_cer
    assert "hold the start model" in decisions.notes[0]
    assert np.array_equal(load_model(steps.models[0]).weights, load_model(run.models[0]).weights)


def test_start_weights_are_delivered_after_a_harmful_training(run, tmp_path):
    harmful = {"train__learning_rate": 1, "train__self_correction": False, "train__epochs": 1}
    harmful |= {"train__max_change": 0, "train__max_change_global": 0}
    steps, start = fine_tune(run, tmp_path, **harmful)
    steps.train()
    decisions = steps.export()
    assert f"{decisions.trained_cer:.2f}% against {decisions.start_cer:.2f}%" in decisions.notes[0]
    assert decisions.trained_cer > decisions.start_cer
    assert np.array_equal(load_model(steps.models[0]).weights, start.weights)


def test_weights_that_are_no_better_give_way_to_the_start_weights(run, tmp_path):
    stranger = tmp_path / "stranger.traineddata"
    write_traineddata(stranger, replace(load_model(run.models[0]), trained_lines=b""))
    steps = run.fork(tmp_path, start_model=str(stranger), network__spec=None)
    start = load_stored(steps.initialise())
    decisions = steps.export(saved(replace(start, weights=start.weights * 1.001), tmp_path))
    assert (decisions.weights, decisions.trained_cer) == ("start", decisions.start_cer)
    assert "did not clearly beat" in decisions.notes[0]
    assert np.array_equal(load_model(steps.models[0]).weights, start.weights)


def test_the_worse_weights_can_be_asked_for(run, tmp_path):
    steps, start = fine_tune(
        run, tmp_path, export__keep_start_if_better=False, finetune__rehearsal=0
    )
    assert steps.export(saved(ruined(start), tmp_path)).weights == "trained"
    assert np.array_equal(load_model(steps.models[0]).weights, ruined(start).weights)


def test_appended_layers_that_read_worse_give_way_to_the_whole_start_model(run, tmp_path):
    given = replace(load_model(run.models[1]), config="tessedit_load_sublangs eng\n")
    write_traineddata(tmp_path / "given.traineddata", given)
    steps = run.fork(
        tmp_path,
        start_model=str(tmp_path / "given.traineddata"),
        network__spec="[Lfx8 O1c1]",
        finetune__append_index=3,
    )
    assert steps.export(saved(load_stored(steps.initialise()), tmp_path)).weights == "start"
    delivered = load_model(steps.models[0])
    assert delivered.network == load_model(run.models[0]).network
    assert delivered.quantised is None
    assert delivered.config == ""


def test_a_plain_softmax_model_gets_no_8_bit_file(run, tmp_path):
    steps = run.fork(tmp_path, network__spec="[1,24,0,1 Mp2,2 Lfys8 O1s1]")
    steps.models[1].write_text("left by an earlier run")
    decisions = steps.export(saved(load_stored(steps.initialise()), tmp_path))
    assert [bool(path.read_bytes()) for path in steps.models] == [True, False]
    assert not decisions.int8
    assert "no 8-bit file" in decisions.warnings[0]


@pytest.mark.parametrize(
    ("words", "choice", "kept"),
    [
        ("right", "auto", True),
        ("right", "drop", False),
        ("wrong", "auto", False),
        ("wrong", "keep", True),
    ],
)
def test_dictionaries_stay_unless_they_hurt_or_are_declined(run, tmp_path, words, choice, kept):
    texts = [run.corpus.texts[line] for line in run.corpus.validation]
    if words == "wrong":
        texts = [text[:at] + text[at + 1 :] for text in texts for at in range(len(text))]
    (tmp_path / "words").write_text("\n".join(texts))
    steps, model = fine_tune(
        run,
        tmp_path,
        finetune__word_list=tmp_path / "words",
        export__dictionaries=choice,
        export__keep_start_if_better=False,
        finetune__rehearsal=0,
    )
    # A hesitant network is one that a dictionary can sway.
    model.network.matrices[-1].of(model.weights)[:] *= 0.3
    decisions = steps.export(saved(model, tmp_path))
    hurt = decisions.cer_with_dictionaries > decisions.cer_without_dictionaries
    assert hurt == (words == "wrong")
    assert [bool(load_model(path).dictionaries) for path in steps.models] == [kept, kept]
    assert f"{decisions.cer_without_dictionaries:.2f}% without" in decisions.notes[0]


def test_decisions_ask_neither_the_installed_tesseract_nor_test_lines(run, tmp_path, monkeypatch):
    steps, start = fine_tune(run, tmp_path)
    seen, image = set(), run.corpus.image
    monkeypatch.setattr(run.corpus, "image", lambda line: seen.add(line) or image(line))
    monkeypatch.setattr(installed, "version", lambda: pytest.fail("asked for Tesseract's version"))
    steps.export(saved(ruined(start), tmp_path))
    assert set(run.corpus.validation) <= seen
    assert seen.isdisjoint(run.corpus.test)


def test_going_on_from_a_model_that_saw_the_validation_lines_is_not_in_vain(run, tmp_path):
    steps, start = fine_tune(run, tmp_path)
    assert has_seen(start.trained_lines, run.corpus.digests(run.corpus.validation))
    assert steps.export(saved(start, tmp_path)).weights == "trained"
