"""A fine-tune keeps what its start model knew."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.displays import write_display_lines
from lstmcore.config.finetune import FinetuneSettings
from lstmcore.images.decode import encode_png
from lstmcore.model.store import read_notes
from lstmcore.rendering.fonts import bundled_font
from lstmcore.rendering.job import render_line
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.text.wordgraph import Dictionaries
from lstmcore.text.wordlists import word_graph
from lstmcore.training.rehearsal import BUNDLED_FONTS, write_rehearsal
from tests.training.toy import Toy

ENGLISH = [
    "It was the best of times, it was the worst of times,",
    "it was the age of wisdom, it was the age of foolishness.",
    "Call me Ishmael. Some years ago, never mind how long",
    "precisely, having little or no money in my purse, I",
    "thought I would sail about a little and see the world.",
]


def english_lines(folder, light=False):
    """Ordinary text in Computer Modern, which no run uses."""
    folder.mkdir()
    for number, (text, font) in enumerate((t, f) for t in ENGLISH for f in ("cmr10", "cmb10")):
        pixels = render_line(text, bundled_font(font), 36, 0.3, np.random.default_rng(number))
        (folder / f"{number}.png").write_bytes(encode_png(255 - pixels if light else pixels))
        (folder / f"{number}.gt.txt").write_text(text)
    return folder


@pytest.mark.slow
def test_english_survives_a_digit_display(train, stock_model, stock_errors, tmp_path):
    lines = write_display_lines(tmp_path / "lines", 60, seed=0)
    results, metrics = train(lines, "--start-model", stock_model("eng"))
    model = results / "model.traineddata"
    assert stock_errors(model, write_display_lines(tmp_path / "test", 30, seed=1)).cer < 3
    assert stock_errors(model, english_lines(tmp_path / "english")).cer < 1
    assert stock_errors(model, english_lines(tmp_path / "negatives", light=True)).cer < 1
    kept = metrics["delivery"]["kept"]
    assert kept["by"] == "rehearsal"
    assert kept["cer"] < kept["start_cer"] + 0.5
    assert f"is now {kept['cer']:.2f}%" in (results / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_without_a_font_the_weights_stay_near_the_start(train, stock_model, stock_errors, tmp_path):
    lines = write_display_lines(tmp_path / "lines", 60, seed=0)
    english = load_model(stock_model("eng"))
    # No font is drawn for a vertical model.
    write_traineddata(tmp_path / "start.traineddata", replace(english, version="eng_vert"))
    results, metrics = train(lines, "--start-model", tmp_path / "start.traineddata")
    assert metrics["delivery"]["kept"]["share_of_change"] < 1
    assert any("No font" in note for note in metrics["notes"])
    test = write_display_lines(tmp_path / "test", 30, seed=1)
    assert stock_errors(results / "model.traineddata", test).cer < 3


@pytest.mark.slow
def test_the_cores_change_no_bit_of_a_rehearsed_fine_tune(stock_model, tmp_path):
    lines = write_display_lines(tmp_path / "lines", 12, seed=0)
    changes = {"start_model": str(stock_model("eng")), "network__spec": None, "train__epochs": 4}
    one, two = (Toy(lines, tmp_path / str(cores), **changes).train(cores) for cores in (1, 2))
    assert read_notes(one.start).rehearsal
    np.testing.assert_array_equal(one.weights, two.weights)


def rehearsal_of(model, **settings):
    return write_rehearsal(model, model.codec, FinetuneSettings(**settings), seed=0)


def test_rehearsal_has_every_symbol_and_the_fonts_that_were_given(stock_model):
    english, font = load_model(stock_model("eng")), bundled_font("DejaVuSerif-Bold")
    texts, fonts = zip(*rehearsal_of(english, rehearsal_fonts=[font]), strict=True)
    assert set(fonts) == {*BUNDLED_FONTS, str(font)}
    assert len(english.codec.alphabet.ids.keys() - set("".join(texts))) < 3
    assert rehearsal_of(replace(english, dictionaries=Dictionaries()))


@pytest.mark.parametrize("own_list", [False, True])
def test_arabic_words_are_rehearsed_forwards(stock_model, tmp_path, own_list):
    model = load_model(stock_model("ara"))
    if own_list:  # Its graph runs the other way than the stock model's.
        (tmp_path / "words.txt").write_text("مدرسة مدينة سنة كتاب قال علم", "utf-8")
        words = word_graph(tmp_path / "words.txt", model.codec)
        model = replace(model, dictionaries=Dictionaries(words))
    texts = (text for text, _ in rehearsal_of(model))
    words = " ".join(texts).split()
    assert sum(word[-1] == "ة" for word in words) > 10 * sum(word[0] == "ة" for word in words)


def test_fonts_that_show_nothing_of_the_start_model_are_not_used(stock_model):
    english = load_model(stock_model("eng"))
    assert not rehearsal_of(load_model(stock_model("kor")))
    assert not rehearsal_of(replace(english, weights=english.weights * 0.1, quantised=None))
