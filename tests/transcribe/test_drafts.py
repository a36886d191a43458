"""Drafts and their doubts, the order of lines, and the palette."""

import numpy as np
import pytest

from lstmcore.decoding.search import Decoder
from lstmcore.engine.workers import Workers
from lstmcore.images.decode import read_image
from lstmcore.tessformat.loading import load_model
from lstmcore.text.codec import Codec
from lstmcore.transcribe import ordering, palette
from lstmcore.transcribe.drafts import Draft, Drafter, in_reading_order, symbol_doubts
from tests.samples import pairs, write_lines


def test_a_draft_is_what_tesseract_reads(tesseract, stock_model, tmp_path):
    texts = ["The quick brown fox", "jumps over 12 lazy dogs."]
    images, _ = pairs(write_lines(tmp_path, texts, size=30))
    with Workers(1) as workers:
        drafter = Drafter(load_model(stock_model("eng")), workers)
        *drafts, blank = drafter.read([*map(read_image, images), np.zeros((30, 90), np.uint8)])
    assert [draft.text for draft in drafts] == tesseract(stock_model("eng"), images)[:2]
    assert all(len(draft.text) == len(draft.doubts) for draft in drafts)
    assert blank == Draft()


def test_rivals_raise_doubt_and_hesitating_about_a_frame_does_not():
    codec = Codec.from_texts(["abc"])
    a, b, c = codec.encode("abc")
    frames = [{a: 0.5}, {a: 1}, {}, {}, {b: 0.6, c: 0.4}, {}, {}, {c: 1}, {c: 0.5}, {}]
    probabilities = np.full((len(frames), codec.classes), 1e-6, np.float32)
    for row, frame in zip(probabilities, frames, strict=True):
        row[list(frame)] = list(frame.values())
        row[codec.blank] += 1 - sum(frame.values())
    doubts = symbol_doubts(probabilities, Decoder(codec).decode(probabilities), codec.blank)
    assert doubts == pytest.approx([0, 0.4, 0], abs=1e-3)


@pytest.mark.parametrize("text", ["one two x", "אבג דה x ו", "אב xy 12 גד", "漢字x かな"])
def test_a_doubt_stays_with_its_character_in_any_direction(text):
    codec = Codec.from_texts([text])
    ids = codec.visual_ids(text)
    for unsure in set(text):
        doubts = [float(codec.symbols[id_] == unsure) for id_ in ids]
        draft = in_reading_order(ids, doubts, codec)
        assert draft == Draft(text, tuple(float(letter == unsure) for letter in text))


def test_a_mark_is_not_parted_from_its_letter():
    assert Draft("fu\u0364r", (0, 0, 1, 0)).pieces() == [
        ("f", False),
        ("u\u0364", True),
        ("r", False),
    ]


def transcribed(drafts, count):
    drafts, order = dict(drafts), []
    for _ in range(count):
        held_out = sum(map(ordering.validates, order))
        order.append(ordering.choose(drafts, len(order) - held_out, held_out))
        del drafts[order[-1]]
    return order


def test_lines_come_by_chance_but_stains_last():
    doubts = np.random.default_rng(0).uniform(0, 0.05, 800)
    doubts[::20] = 0.6
    drafts = {str(number): Draft("x" * 30, (doubt,) * 30) for number, doubt in enumerate(doubts)}
    order = transcribed(drafts, 80)
    training = doubts[[int(key) for key in order if not ordering.validates(key)]]
    assert len(training) == 70
    assert np.median(training) == pytest.approx(0.025, abs=0.008)
    assert training.max() < 0.6
    by_another_model = transcribed(dict.fromkeys(drafts, Draft()), 80)
    assert [*filter(ordering.validates, order)] == [*filter(ordering.validates, by_another_model)]
    assert sorted(transcribed(drafts, 800)) == sorted(drafts)


def test_the_palette_suits_the_script_and_can_be_edited_without_loss():
    assert "ſ" in palette.default_palette(["Wasser 1871"])
    assert "؟" in palette.default_palette(["كتاب a"])
    for sample in "a", "ب", "א", "д", "λ", "क":
        entries = palette.default_palette([sample])
        spelt = " ".join(entry["spelling"] for entry in palette.described(entries))
        assert palette.parse_palette(spelt) == entries
    assert palette.parse_palette("u+17f U+017F ſ U+D800 U+FFFFFF") == [
        "u+17f",
        "ſ",
        "U+D800",
        "U+FFFFFF",
    ]
