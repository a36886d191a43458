"""Phrases that are printed as one sign are found, and rival spellings are named."""

import numpy as np
import pytest

from lstmcore.training.ligatures import find_ligatures, spelling_warnings
from tests.samples import ARABIC_LINES, line_image

BLESSING, VARIANT, OTHER = "صلى الله عليه وسلم", "صلي الله عليه و سلم", "رحمه الله تعالى"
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


def test_two_spellings_of_a_drawn_sign_are_named_the_commoner_first():
    texts = lines_with([VARIANT, BLESSING, BLESSING], 0)
    drawn = (text.replace(BLESSING, "@").replace(VARIANT, "@") for text in texts)
    (warning,) = spelling_warnings(texts, [line_image(text).shape[::-1] for text in drawn])
    assert warning.startswith(f"'{BLESSING}' (20 lines) and '{VARIANT}' (10 lines)")


@pytest.mark.parametrize("signs", [[BLESSING], [BLESSING, OTHER]])
def test_signs_with_one_spelling_each_need_no_warning(signs):
    texts = lines_with(signs, 0)
    assert spelling_warnings(texts, sizes_of(texts, signs, 0)) == []
