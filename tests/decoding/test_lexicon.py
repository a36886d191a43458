"""The search with dictionaries."""

import pytest

from lstmcore.decoding import search
from lstmcore.decoding.reading import reading_of
from lstmcore.decoding.search import Decoder
from lstmcore.text.codec import Codec
from tests.decoding.lines import dictionaries, spelt

CODEC = Codec.from_texts(["cat cot cut dog 0123O (),.x"])
WORDS = {"words": ["cat", "dog"]}
ALL = WORDS | {"numbers": ["  ", " . "], "punctuation": [" ", " ,", "( )", "..."]}
MORE_O_THAN_A = {"o": 0.6, "a": 0.4}
SPACE = {" ": 1}


def read(lists, *steps, codec=CODEC, **options):
    decoder = Decoder(codec, dictionaries(codec, **lists), **options)
    return reading_of(decoder.decode(spelt(codec, *steps)), codec)


@pytest.mark.parametrize("lists", [WORDS, ALL])
def test_a_known_word_wins_a_close_call_wherever_it_stands(lists):
    doubtful = ("c", MORE_O_THAN_A, "t")
    assert read({}, *doubtful).text == "cot"
    assert read(lists, *doubtful).text == "cat"
    assert read(lists, "xx", SPACE, *doubtful, SPACE, "dog", SPACE, "x").text == "xx cat dog x"


def test_a_clear_unknown_word_stays():
    assert read(ALL, "c", {"u": 0.99, "a": 0.01}, "t").text == "cut"


def test_only_whole_words_count():
    assert read(ALL, "c", MORE_O_THAN_A).text == "co"
    assert read(ALL, "xc", MORE_O_THAN_A, "t").text == "xcot"


def test_words_count_only_inside_a_whole_punctuation_pattern():
    assert read(ALL, "(c", MORE_O_THAN_A, "t)").text == "(cat)"
    assert read(ALL, "c", MORE_O_THAN_A, "t,").text == "cat,"
    assert read(ALL, "(c", MORE_O_THAN_A, "t").text == "(cot"
    assert read(WORDS, "c", MORE_O_THAN_A, "t,").text == "cot,"


def test_a_pattern_without_a_word_counts():
    assert read(ALL, "..", {",": 0.6, ".": 0.4}).text == "..."


def test_a_number_pattern_takes_any_digits():
    more_letter_than_digit = {"O": 0.6, "0": 0.4}
    assert read(ALL, "3.", more_letter_than_digit).text == "3.0"
    assert read(ALL, "(2", more_letter_than_digit, ")").text == "(20)"
    assert read(ALL, "12", more_letter_than_digit).text == "12O"


def test_at_ratio_one_the_dictionary_has_no_say():
    assert read(ALL, "c", MORE_O_THAN_A, "t", dict_ratio=1).text == "cot"


def test_known_words_get_the_higher_confidence():
    words = read(ALL, "xx", SPACE, "dog").words
    assert [round(word.confidence) for word in words] == [93, 97]


def test_han_words_need_no_spaces():
    codec = Codec.from_texts(["日目本語のは"]).with_word_breaks()
    doubtful = {"目": 0.6, "日": 0.4}
    reading = read({"words": ["日本", "語"]}, "のは", doubtful, "本語", codec=codec)
    assert reading.text == "のは日本語"
    assert [word.text for word in reading.words] == ["の", "は", "日本", "語"]


def test_the_search_starts_again_if_its_positions_run_out(monkeypatch):
    monkeypatch.setattr(search, "_POSITIONS_PER_FRAME", 1)
    words = [step for _ in range(5) for step in ("c", MORE_O_THAN_A, "t", SPACE)]
    assert read(ALL, *words).text == "cat cat cat cat cat"
