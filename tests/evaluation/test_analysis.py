"""Scores, differences and the ranking of suspects, on texts alone."""

import numpy as np
import pytest

from lstmcore.evaluation.scores import score
from lstmcore.evaluation.suspects import rank, shortlist
from lstmcore.report.differences import confusions, marked, missed_characters, visible
from tests.samples import random_texts


def test_rates_count_edits_over_the_whole_truth():
    result = score(["one two", "three"], ["one twa", "three"])
    assert result["cer"] == pytest.approx(100 / 12)
    assert result["wer"] == pytest.approx(100 / 3)
    assert result["perfect_lines"] == 1


def test_the_interval_is_seeded_and_matches_the_binomial_one():
    truths, texts = ["a"] * 2000, ["b"] * 200 + ["a"] * 1800
    result = score(truths, texts, seed=1)
    margin = 196 * np.sqrt(0.1 * 0.9 / 2000)
    assert result["cer_interval"] == pytest.approx([10 - margin, 10 + margin], abs=0.2)
    assert result == score(truths, texts, seed=1)


def test_no_errors_in_few_characters_is_no_proof_of_perfection():
    assert score(["abcde"] * 20, ["abcde"] * 20)["cer_interval"] == pytest.approx([0, 3.69], 0.01)


def test_neighbouring_edits_are_one_confusion():
    found = confusions(["modern", "am", "a long word"], ["rnodern", "arn", "a"])
    assert found == {("m", "rn"): 2}
    assert missed_characters(["abba", "c"], ["aba", "cx"]) == {"b": 1}


def test_a_letter_is_marked_together_with_its_marks():
    assert marked("fuͤr", "fur")[0] == [("f", False), ("uͤ", True), ("r", False)]
    assert visible("\u0364 \u200d") == "◌\u0364␣⟨200D⟩"


def test_marked_pieces_spell_both_texts_and_agree_where_unmarked():
    truths, texts = (random_texts(200, seed, "ab c\u0364", length=(1, 12)) for seed in (0, 1))
    for pair in zip(truths, texts, strict=True):
        sides = marked(*pair)
        assert tuple("".join(text for text, _ in side) for side in sides) == pair
        expected, found = ([text for text, differs in side if not differs] for side in sides)
        assert expected == found


def test_the_shortlist_has_the_hardest_and_the_untrained_training_lines():
    losses = np.array([1, 90, np.nan, 2, 50, 99, 60, 70], np.float32)
    texts = ["short"] * 7 + ["long" * 100]
    assert shortlist(np.array([0, 1, 2, 3, 4, 6, 7]), losses, texts, 1) == [1, 6, 4, 2]
    assert shortlist(np.arange(8), losses, texts, 0) == []


def test_the_surest_fault_comes_first_with_the_line_that_it_resembles():
    truths = ["7", "the first of two lines", "a quite different one", "right"]
    texts = ["1", "a quite different one", "the first of two lines", "right"]
    ranked = rank(truths, texts, [3, 90, 80, 0], 10)
    assert [(line.position, line.resembles) for line in ranked] == [(1, 2), (2, 1), (0, None)]


def test_lines_with_one_placeholder_or_one_difference_count_as_one_fault():
    truths = ["~~~", "a-b", "~~~", "one word", "c-d e-f", "~~~"]
    texts = ["some", "a=b", "other", "one more word", "c=d e=f", "text"]
    ranked = rank(truths, texts, [50, 5, 60, 40, 9, 55], 3)
    assert [(line.position, line.repeats) for line in ranked] == [(2, [5, 0]), (3, []), (4, [1])]
