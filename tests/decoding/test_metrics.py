import numpy as np
import pytest

from benchmarks.scoring import clean, edits
from lstmcore.metrics import ErrorCounts, bag_character_error, bag_word_error, count_errors


def test_rates_are_weighted_by_length():
    total = sum([count_errors("ab cd efgh", "ab xd efgh"), count_errors("ij", "")], ErrorCounts())
    assert total == ErrorCounts(3, 12, 2, 4, lines=2)
    assert (total.cer, total.wer) == (25, 50)
    assert ErrorCounts().cer == ErrorCounts().wer == 0


def test_spelling_variants_and_white_space_are_no_errors():
    assert count_errors("é  a", "\u200fe\u0301 a\n").character_errors == 0


def test_character_errors_equal_the_scorers():
    rng = np.random.default_rng(0)
    for _ in range(200):
        truth, text = ("".join(rng.choice(list("ae\u0301 \t\u200eب"), 12)) for _ in range(2))
        expected = edits(clean(truth), clean(text))
        assert count_errors(truth, text).character_errors == expected


@pytest.mark.parametrize(
    ("found", "rate"), [([4, 3, 2, 1], 0), ([1, 2, 3, 9], 0.5), ([1, 2, 3], 0.25), ([9] * 9, 1)]
)
def test_bcer_ignores_order_and_counts_a_substitution_twice(found, rate):
    assert bag_character_error([1, 2, 3, 4], found) == rate


def test_bwer_counts_only_missing_words():
    assert bag_word_error("a b b c", "c b x y a") == 0.25
    assert bag_word_error("", "a") == 0
