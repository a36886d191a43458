"""Phrases that are printed as one sign are found, and spelt word by word."""

import numpy as np
import pytest

from lstmcore.config.settings import Settings
from lstmcore.model.store import load_stored, save_model
from lstmcore.tessformat.loading import load_model
from lstmcore.text.codec import Codec
from lstmcore.training.first_model import first_model
from lstmcore.training.ligatures import find_ligatures
from tests.samples import ARABIC_LINES, line_image
from tests.text.painting import painted_model, through_tesseract

BLESSING, OTHER = "صلى الله عليه وسلم", "رحمه الله تعالى"
WORDS = " ".join(ARABIC_LINES).split()


def lines_with(phrases, seed, count=120):
    """Random lines, of which every fourth has one of the phrases."""
    rng, texts = np.random.default_rng(seed), []
    for line in range(count):
        words = rng.choice(WORDS, rng.integers(5, 11)).tolist()
        if line % 4 == 0:
            words.insert(rng.integers(len(words)), phrases[line // 4 % len(phrases)])
        texts.append(" ".join(words))
    return texts


def sizes_of(texts, signs, seed, densities=(4.0,)):
    """Sizes at some characters to a square, with the `signs` one square wide, and uneven crops."""
    rng, sizes = np.random.default_rng(seed), []
    for line, text in enumerate(texts):
        density = densities[line * len(densities) // len(texts)]
        saved = sum(text.count(sign) * (len(sign) - density) for sign in signs)
        sizes.append((round(50 * (len(text) - saved) / density), rng.integers(46, 55)))
    return sizes


@pytest.mark.parametrize("seed", range(5))
def test_only_the_phrases_that_lack_room_are_found(seed):
    texts = lines_with([BLESSING, OTHER], seed)
    for signs in ([], [BLESSING], [OTHER], [BLESSING, OTHER]):
        assert sorted(find_ligatures(texts, sizes_of(texts, signs, seed))) == sorted(signs)


@pytest.mark.parametrize("seed", range(5))
def test_the_favourite_phrase_of_a_book_in_narrow_type_is_no_sign(seed):
    texts = lines_with([""], seed, 200) + lines_with([BLESSING], seed, 100)
    assert find_ligatures(texts, sizes_of(texts, [], seed, densities=(4, 4, 5.5))) == []


def test_a_sign_is_found_in_drawn_lines_and_the_alphabet_spells_it():
    texts = lines_with([BLESSING], 0, 60)
    sizes = [line_image(text.replace(BLESSING, "@")).shape[::-1] for text in texts]
    assert first_model(texts, sizes, Settings(), None).codec.alphabet.phrases == (BLESSING,)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [(BLESSING, "قال النبي، {}، سلم عليهم الله ({})"), ("et cetera & c", "{} etwa cetera, {}.")],
)
@pytest.mark.parametrize("start", [None, "ara"])
def test_tesseract_prints_a_phrase_whose_words_are_symbols_only_there(
    tesseract, stock_model, tmp_path, phrase, text, start
):
    if start and phrase != BLESSING:
        start = "eng"
    texts = [text.format(phrase, phrase), text.format("1", "2")]
    stock = load_model(stock_model(start)) if start else None
    plain = stock.codec.covering(texts) if stock else Codec.from_texts(texts)
    codec = plain.with_phrases([phrase])
    assert len(codec.encode(phrase)) == 2 * phrase.count(" ") + 1
    assert np.array_equal(codec.encode(texts[1]), plain.encode(texts[1]))
    model = painted_model(codec, **({"dictionaries": stock.dictionaries} if stock else {}))
    assert through_tesseract(tesseract, tmp_path, model, texts) == texts

    exported = load_model(tmp_path / "painted.traineddata")
    save_model(tmp_path / "stored.h5", exported, "key")
    assert load_stored(tmp_path / "stored.h5").codec.alphabet == codec.alphabet
    assert exported.config == ""


def test_a_smaller_alphabet_keeps_only_the_phrases_that_its_texts_have():
    codec = Codec.from_texts([BLESSING, OTHER]).with_phrases([BLESSING, OTHER])
    smaller = codec.subset([OTHER, "الله"])
    assert smaller.alphabet.phrases == (OTHER,)
    assert smaller.text(smaller.visual_ids(f"الله {OTHER}")) == f"الله {OTHER}"
