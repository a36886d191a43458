"""Word graphs and the lists that they are made from."""

import random
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest

from lstmcore.errors import LstmcoreError
from lstmcore.tessformat import tables
from lstmcore.text import wordlists
from lstmcore.text.codec import Codec
from lstmcore.text.look_alikes import respelt
from lstmcore.text.wordgraph import LAST_EDGE, WORD_END, Dictionaries, WordGraph
from tests.text.painting import paint, painted_model, printed


def words_of(graph):
    ids, flags, following = (array.tolist() for array in graph.unpack())

    def walk(edge, prefix):
        while True:
            word = (*prefix, ids[edge])
            if flags[edge] & WORD_END:
                yield word
            if following[edge]:
                yield from walk(following[edge], word)
            if flags[edge] & LAST_EDGE:
                return
            edge += 1

    return list(walk(0, ()))


def texts_of(graph, codec):
    return {"".join(codec.symbols[id_] for id_ in word) for word in words_of(graph)}


def random_words(seed, size):
    rng = random.Random(seed)
    count = rng.randint(1, 300)
    return [tuple(rng.choices(range(size), k=rng.randint(1, 7))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(20))
def test_a_graph_holds_exactly_its_words_in_the_fewest_nodes(seed):
    words = random_words(seed, size := 2 + seed % 7)
    graph = WordGraph.from_words([*words, ()], size)
    assert graph.is_sound(size)
    assert words_of(graph) == sorted(set(words))
    endings = {}
    for word in words:
        for cut in range(len(word)):
            endings.setdefault(word[:cut], set()).add(word[cut:])
    nodes = np.count_nonzero(graph.unpack()[1] & LAST_EDGE)
    assert nodes == len(set(map(frozenset, endings.values())))


@pytest.mark.parametrize("seed", range(20))
def test_renumbering_keeps_the_words_that_can_still_be_spelt(seed):
    words = random_words(seed, 6)
    rng = np.random.default_rng(seed)
    new_ids = np.where(rng.random(6) < 0.3, -1, rng.permutation(40)[:6])
    expected = sorted({tuple(new_ids[list(w)]) for w in words if new_ids[list(w)].min() >= 0})
    graph = WordGraph.from_words(words, 6).renumbered(new_ids, 40)
    assert (words_of(graph) if graph else []) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_variant_is_accepted_wherever_the_usual_id_is(seed):
    words, variant = random_words(seed, 5), (2, 9)[seed % 2]
    choices = ([(1, variant) if id_ == 1 else (id_,) for id_ in word] for word in words)
    expected = sorted({word for each in choices for word in product(*each)})
    graph = WordGraph.from_words(words, 5).with_variant(1, variant, 10)
    assert graph.is_sound(10)
    assert words_of(graph) == expected


def test_no_words_make_no_graph():
    assert WordGraph.from_words([], 5) is None
    assert WordGraph.from_words([(1, 2)], 5).renumbered(np.array([0, 1, -1, 2, 3]), 4) is None
    assert not Dictionaries()


def test_lists_as_people_save_them(tmp_path, caplog):
    codec, path = Codec.from_texts(["Mühe(),.1 und"]), tmp_path / "list.txt"
    path.write_bytes("\ufeffMu\u0308he\r\n\r\nund \r\nund\r\nxyz".encode())
    assert texts_of(wordlists.word_graph(path, codec), codec) == {"Mühe", "und"}
    assert "1 entries are left out" in caplog.text
    path.write_bytes(b"  , \r\n90.5\r\n")
    assert texts_of(wordlists.number_graph(path, codec), codec) == {"  , ", "  . "}
    path.write_bytes(b"( )\r\n ,\r\n")
    assert texts_of(wordlists.punctuation_graph(path, codec), codec) == {"( )", " ,", " "}


def test_right_to_left_lists_are_stored_as_the_network_sees_them(tmp_path):
    codec, path = Codec.from_texts(["אבג(),"]), tmp_path / "list.txt"
    path.write_text("אבג")
    assert texts_of(wordlists.word_graph(path, codec), codec) == {"גבא"}
    path.write_text("( ),")
    assert texts_of(wordlists.punctuation_graph(path, codec), codec) == {",) (", " "}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "empty"),
        (b"xy", "lacks, such as 'x'"),
        (b"\xfc", "not UTF-8"),
        (b"a" * 999, "longer"),
    ],
)
def test_an_unusable_list_is_refused(tmp_path, content, cause):
    (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises(LstmcoreError, match=cause):
        wordlists.word_graph(tmp_path / "list.txt", Codec.from_texts(["ab"]))


def test_tesseracts_own_tool_reads_our_graph(tmp_path):
    if not shutil.which("dawg2wordlist"):
        pytest.skip("Tesseract's training tools are not installed")
    codec = Codec.from_texts(["abcde"])
    words = {"".join("abcde"[id_] for id_ in word) for word in random_words(3, 5)}
    graph = WordGraph.from_words(list(map(codec.visual_ids, words)), len(codec.alphabet))
    (tmp_path / "alphabet").write_bytes(tables.pack_alphabet(codec.alphabet))
    (tmp_path / "graph").write_bytes(tables.pack_graph(graph))
    command = ["dawg2wordlist", "alphabet", "graph", "words"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert set((tmp_path / "words").read_text().split()) == words


def test_a_word_list_decides_a_doubtful_letter_in_tesseract(tesseract, tmp_path):
    codec, path = Codec.from_texts(["abct"]), tmp_path / "list.txt"
    doubtful = paint(codec.encode("cat"), codec.blank)
    doubtful[0, 24:26] = 126 if doubtful[0, 24] == 0 else 129  # Code 2 is a, and 3 is b.
    path.write_text("cbt")
    dictionaries = Dictionaries(words=wordlists.word_graph(path, codec))
    assert printed(tesseract, tmp_path, painted_model(codec), [doubtful]) == ["cat"]
    model = painted_model(codec, dictionaries=dictionaries)
    assert printed(tesseract, tmp_path, model, [doubtful]) == ["cbt"]


def test_a_dictionary_does_not_overrule_the_apostrophe_of_the_texts(tesseract, tmp_path):
    codec = Codec.from_texts(["'’"]).covering(["aln"])  # The two codes differ in their lowest bit.
    graph = WordGraph.from_words([codec.visual_ids("l'an")], len(codec.alphabet))
    given, doubtful = Dictionaries(words=graph), paint(codec.encode("l’an"), codec.blank)
    doubtful[0, 24:26] = 126 if doubtful[0, 24] == 0 else 129
    for dictionaries, read in (given, "l'an"), (respelt(given, codec.alphabet, ["’"]), "l’an"):
        model = painted_model(codec, dictionaries=dictionaries)
        assert printed(tesseract, tmp_path, model, [doubtful]) == [read]
