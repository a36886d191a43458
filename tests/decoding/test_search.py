"""The search without dictionaries."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from lstmcore.decoding import search
from lstmcore.decoding.reading import reading_of, text_of
from lstmcore.decoding.search import Decoder
from lstmcore.text.codec import Codec
from lstmcore.text.recoder import Recoder
from tests.decoding.lines import frames, spelt

LATIN = Codec.from_texts(["abc d"])


def read(probabilities, codec=LATIN, **options):
    return text_of(Decoder(codec, **options).decode(probabilities), codec)


def random_line(rng, codec, length, sharpness):
    logits = rng.normal(0, sharpness, (length, codec.classes))
    logits[:, codec.blank] += sharpness
    return (np.exp(logits) / np.exp(logits).sum(1, keepdims=True)).astype(np.float32)


def best_score(probabilities, blank):
    """Viterbi over (code, constraint) with Tesseract's moves, and no beam."""
    states = {(None, "free"): 0.0}
    for row in probabilities.astype(float):
        pair, after = set(np.argsort(-row)[:2].tolist()), {}
        for (last, constraint), score in states.items():
            for code in pair | {blank}:
                own, pooled, moves = row[code], row[code] + row[blank], []
                if code == last:
                    moves += [("free", own)] * (constraint != "change")
                    moves += [("change", pooled)] * (constraint == "free" and code != blank)
                elif constraint != "repeat":
                    if constraint == "free" and {code, last} == pair and last != blank:
                        pooled += row[last]
                    moves += [("free", own)] + [("repeat", pooled)] * (code != blank)
                for kind, probability in moves:
                    total = score + max(math.log(probability), -20)
                    after[code, kind] = max(total, after.get((code, kind), -math.inf))
        states = after
    return max(score for (_, constraint), score in states.items() if constraint != "repeat")


def test_repeats_merge_unless_a_blank_parts_them():
    decoded = Decoder(LATIN).decode(frames(LATIN, *"_aa_ab  c_"))
    assert LATIN.text(decoded.ids) == "aab c"
    assert decoded.codes.tolist() == LATIN.encode("aab c").tolist()


def test_a_weak_character_over_two_frames_is_found_where_greedy_decoding_loses_it():
    weak = {"a": 0.4, "_": 0.6}
    assert read(frames(LATIN, "_", weak, weak, "_")) == "a"
    assert read(frames(LATIN, "_", {"a": 0.3, "_": 0.7}, "_")) == ""


def test_short_lines_reach_the_best_score_that_the_moves_allow():
    rng, decoder = np.random.default_rng(0), Decoder(LATIN, None, 1, 0)
    for _ in range(300):
        line = random_line(rng, LATIN, rng.integers(1, 5), 2)
        found = decoder.decode(line).path["score"][-1]
        assert found == pytest.approx(best_score(line, LATIN.blank), abs=1e-4)


@pytest.mark.parametrize("plain", [False, True])
def test_skimming_reads_sure_frames_as_the_search_does(plain):
    rng, decoder = np.random.default_rng(3), Decoder(LATIN, None, 1, 0, plain=plain)
    for _ in range(30):
        line = frames(LATIN, *rng.choice(list("abc__"), 40))
        for found, wanted in zip(decoder.skim(line), decoder.decode(line)[:2], strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_dropping_hopeless_paths_changes_nothing(monkeypatch):
    pruning = Decoder(LATIN)
    monkeypatch.setattr(search, "_HOPELESS", math.inf)
    complete, rng = Decoder(LATIN), np.random.default_rng(1)
    for sharpness in [0.5, 2, 5, 10] * 100:
        line = random_line(rng, LATIN, 60, sharpness)
        assert pruning.decode(line).path["score"][-1] == complete.decode(line).path["score"][-1]


def test_hangul_is_read_from_three_codes_with_blanks_between_them():
    codec = Codec.from_texts(["한국어 문자"])
    assert read(spelt(codec, "한국어 문자"), codec) == "한국어 문자"


def test_only_code_sequences_of_the_recoder_are_followed():
    codec = Codec.from_texts(["한국"])
    (lead, vowel, tail), (_, other_vowel, _) = codec.encode("한국").reshape(2, 3).tolist()
    assert read(spelt(codec, lead, {other_vowel: 0.7, vowel: 0.3}, tail), codec) == "한"
    assert read(spelt(codec, "국", lead), codec) == "국"


def test_a_character_whose_codes_extend_anothers_is_told_from_it():
    base = Codec.from_texts(["xy"])
    codec = replace(base, recoder=Recoder((*base.recoder.codes[:3], (2,), (2, 3))))
    assert read(spelt(codec, 2, 2, 3, 2), codec) == "xyx"


def test_plain_frames_are_read_one_by_one():
    line = frames(
        LATIN, *[{symbol: 0.9, "_": 0.1} for symbol in "aab"], *[{"_": 0.6, "c": 0.4}] * 2
    )
    assert read(line, plain=True) == "aab"
    assert read(line, plain=True, always_pool=True) == "aabc"


def test_a_forbidden_character_gives_way_to_the_runner_up():
    line = spelt(LATIN, {"a": 0.8, "b": 0.2}, "c")
    assert read(line, forbidden={LATIN.alphabet.ids["a"]}) == "bc"


def test_a_word_is_as_sure_as_its_worst_frame():
    line = spelt(LATIN, "a", {"b": 0.9, "c": 0.1}, {" ": 1}, "cd")
    reading = reading_of(Decoder(LATIN).decode(line), LATIN)
    expected = [100 + 35 * 2.25 * (math.log(p) - 0.085) for p in (0.9, 1)]
    assert [word.text for word in reading.words] == ["ab", "cd"]
    assert [word.confidence for word in reading.words] == pytest.approx(expected, abs=1e-3)
    assert reading.confidence == pytest.approx(sum(expected) / 2, abs=1e-3)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
@pytest.mark.parametrize("length", [0, 1, 50])
def test_the_output_of_a_diverged_network_is_read_as_nothing(value, length):
    decoded = Decoder(LATIN).decode(np.full((length, LATIN.classes), value, np.float32))
    assert reading_of(decoded, LATIN).text == ""


def test_probabilities_of_another_network_are_refused():
    with pytest.raises(ValueError, match="frames"):
        Decoder(LATIN).decode(np.ones((4, LATIN.classes + 1), np.float32))


def test_threads_share_a_decoder():
    rng, decoder = np.random.default_rng(2), Decoder(LATIN)
    lines = [random_line(rng, LATIN, 500, 3) for _ in range(100)]
    with ThreadPoolExecutor(4) as pool:
        together = [decoded.ids.tolist() for decoded in pool.map(decoder.decode, lines)]
    assert together == [decoder.decode(line).ids.tolist() for line in lines]
