"""What the teacher writes, which of its drafts it trusts, and how the pupil sees them."""

import json

import numpy as np
import pytest

from lstmcore.engine.line_outputs import LineOutputs
from lstmcore.engine.workers import Workers
from lstmcore.images.gaps import narrow_gaps
from lstmcore.model.store import load_stored
from lstmcore.steps import draft
from lstmcore.text.codec import Codec
from lstmcore.training.drafting import Draft, Drafter, objections
from lstmcore.training.feed import Draw, Feed
from lstmcore.training.mixing import Drafts, Mixer
from tests.samples import line_image
from tests.training.test_schedule import recipe


@pytest.mark.parametrize(("choice", "text"), [("auto", "abcabcabd"), ("drop", "abcabcabc")])
def test_a_dictionary_decides_a_doubtful_letter(toy, tmp_path, monkeypatch, choice, text):
    (tmp_path / "words.txt").write_text("abcabcabd\n")
    words = {"finetune__word_list": str(tmp_path / "words.txt"), "export__dictionaries": choice}
    run = toy(train__epochs=0.2, teaching__kept_share=1, **words)
    run.stage(0)
    codec = load_stored(run.stage_file(0)).codec
    codes = [code for letter in codec.encode("abcabcabc") for code in (codec.blank, letter)]
    frames = np.eye(codec.classes, dtype=np.float32)[[*codes, codec.blank]].clip(1e-6)
    frames[-2, codec.encode("cd")] = 0.55, 0.45
    monkeypatch.setattr(LineOutputs, "map", lambda _, images, read: [read(frames) for _ in images])
    with run.corpus() as corpus:
        files = corpus.path, run.start, run.stage_file(0), tmp_path / "drafts.json"
        draft.run(run.job(), 2, corpus, *files)
    assert json.loads((tmp_path / "drafts.json").read_text())["texts"] == [text] * len(corpus)


def test_drafts_on_which_all_readings_agree_come_before_surer_ones(finished, monkeypatch):
    teacher, start = load_stored(finished.best), load_stored(finished.start)
    drafts = [Draft("abc", 0.99), Draft("bcd", 0.98), Draft("cde", 0.8), Draft("def", 0.9)]
    drafts += [Draft("efa", 0.3), Draft()]

    def read(_, model, progress, stretch=1.0):
        changed = 1 if model is start else 0 if stretch > 1 else None
        return [Draft("a") if at == changed else each for at, each in enumerate(drafts)]

    monkeypatch.setattr(Drafter, "_read", read)
    drafter = Drafter(None, range(10, 16), None)
    assert list(drafter.ranked(teacher, None)) == [11, 13, 12, 10]
    assert list(drafter.ranked(teacher, start).values()) == ["def", "cde", "abc", "bcd"]


@pytest.mark.slow
def test_a_teachers_errors_gather_among_the_last_drafts(finished):
    early = late = 0
    for seed in range(6):
        teacher = load_stored(finished.best)
        teacher.weights[:] *= np.random.default_rng(seed).normal(1, 0.3, len(teacher.weights))
        with finished.corpus() as corpus, Workers(1) as workers:
            ranked = Drafter(corpus, range(len(corpus)), workers).ranked(teacher, None)
        wrong = [text != corpus.texts[line] for line, text in ranked.items()]
        early, late = early + sum(wrong[: len(wrong) // 2]), late + sum(wrong[len(wrong) // 2 :])
    assert 1.3 * early < late


def test_a_start_model_objects_neither_by_habit_nor_to_what_it_cannot_spell():
    alphabet = Codec.from_texts(["Bach Vater doch ich <"]).alphabet
    drafts = ["Bach", "doch", "ich", "Bater ich", "Vatẽr"]
    readings = ["Ba<", "do<", "i<", "Vater i<", "Vater"]
    assert objections(drafts, readings, alphabet) == [0, 0, 0, 1, 0]


def test_the_rounds_take_turns_at_many_lines(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(draft, "LINES_PER_ROUND", 80)
    seen = []
    with finished.corpus() as corpus:
        for stage in (2, 3, 4):
            files = corpus.path, finished.start, finished.stage_file(1), tmp_path / "drafts.json"
            draft.run(finished.job(), stage, corpus, *files)
            seen.append(json.loads(files[-1].read_text())["lines"])
    assert [{line % 3 for line in lines} for lines in seen] == [{0}, {1}, {2}]


@pytest.mark.parametrize(("count", "share"), [(3, 0.015), (198, 0.5)])
def test_few_drafts_do_not_crowd_out_the_transcribed_lines(finished, count, share):
    model = load_stored(finished.best)
    with finished.corpus() as corpus:
        feed, drafts = (
            Feed(corpus, model, True),
            Drafts(corpus, dict(enumerate(corpus.texts[:count]))),
        )
        draws = [Draw(0, feed.truth(0), augmentation=1.0)] * 2000
        mixer = Mixer(feed, model, recipe(splicing=0), drafts, None)
        mixed = mixer.mix(draws, np.random.default_rng(0), None)
    assert np.mean([bool(draw.made) for draw in mixed]) == pytest.approx(share, abs=0.04)
    assert all((draw.augmentation > 1) == bool(draw.made) for draw in mixed)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("colour", [False, True])
def test_narrower_gaps_cost_no_ink_and_join_no_words(seed, colour):
    grey = line_image("Wald   und ,   Wasser .", seed, size=32)
    image = np.dstack([grey] * 3) if colour else grey
    narrowed = np.atleast_3d(narrow_gaps(image, 0.25))[..., 0]
    level = (int(grey.min()) + np.median(grey)) / 2.2
    before, after = (np.flatnonzero(each.min(axis=0) < level) for each in (grey, narrowed))
    assert np.array_equal(grey[:, before], narrowed[:, after])
    assert np.array_equal(np.diff(before) > 1, np.diff(after) > 1)
    assert np.diff(after).max() < np.diff(before).max() / 2
    blank = np.full((30, 90), 200, np.uint8)
    assert np.array_equal(narrow_gaps(blank, 0.25), blank)
