"""Normalising, reordering, spelling and codes."""

import itertools
import pickle
import random
import unicodedata

import pytest

from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.lstmf import read_lstmf
from lstmcore.text.alphabet import DIGIT, LETTER, PUNCTUATION, UPPER
from lstmcore.text.bidi import to_logical, to_visual
from lstmcore.text.codec import Codec, Unencodable, Word
from lstmcore.text.normalise import clean, dropped_marks


def test_clean_applies_only_nfc_and_reports_marks():
    raw = "\ufeff Mu\u0308he\u00a0\tſ uͤ ² ⸗ ﬁ \u200fא\u200e e\u200b\u0301 क्\u200dष\r\n\f"
    assert clean(raw) == "Mühe ſ uͤ ² ⸗ ﬁ א é क्\u200dष"
    assert dropped_marks(raw) == ["\ufeff", "\u200f", "\u200e", "\u200b"]


@pytest.mark.parametrize(
    ("logical", "visual"),
    [
        ("plain (text) 12", "plain (text) 12"),
        ("אבג (דה) 12.5%", "12.5% )הד( גבא"),
        ("אב one two גד הו", "וה דג one two בא"),
        ("one אב גד two", "one דג בא two"),
        ("\u05e9\u05b8\u05c1\u05dd", "\u05dd\u05c1\u05b8\u05e9"),
    ],
)
def test_visual_order_is_the_order_on_the_page(logical, visual):
    assert to_visual(logical) == visual
    assert to_logical(visual) == logical


def test_any_line_that_tesseract_can_print_is_placed_so_that_it_does():
    words = ["אב", "ab", "(.", "אa"]
    for length in range(1, 6):
        for line in itertools.product(words, repeat=length):
            text = to_logical(" ".join(line))
            assert to_logical(to_visual(text)) == text


def test_any_word_that_tesseract_can_print_is_placed_so_that_it_does():
    for word in itertools.product("אa1٣+%,(", repeat=4):
        text = to_logical(f"א {''.join(word)} א")
        assert to_logical(to_visual(text)) == text


def test_strings_and_ids_are_reordered_alike():
    rng, pool = random.Random(0), "אבتَab12٣+%,(   "
    codec = Codec.from_texts([pool])
    for _ in range(500):
        text = clean("".join(rng.choices(pool, k=14)))
        visual = to_visual(text)
        assert "".join(codec.symbols[id_] for id_ in codec.visual_ids(text)) == visual
        assert sorted(visual) == sorted(text)


def test_new_entries_have_their_unicode_properties():
    alphabet = Codec.from_texts(["A7“ب𐌀"]).alphabet
    entries = {entry.text: entry for entry in alphabet.entries}
    assert [entries[text].properties for text in "A7“"] == [LETTER | UPPER, DIGIT, PUNCTUATION]
    assert [entries[text].script for text in "A7ب𐌀"] == ["Latin", "Common", "Arabic", "Old_Italic"]
    assert (entries["ب"].direction, entries["“"].normed) == (13, '"')


def test_the_alphabet_does_not_depend_on_the_order_of_lines():
    assert Codec.from_texts(["ab", "한c"]) == Codec.from_texts(["c한", "ba"])


def test_unknown_characters_are_named():
    with pytest.raises(Unencodable, match=r"'x' \(U\+0078\), U\+200D") as raised:
        Codec.from_texts(["ab"]).encode("axbx\u200d")
    assert pickle.loads(pickle.dumps(raised.value)).characters == ("x", "\u200d")


def test_a_fixed_alphabet_takes_ligatures_and_tatweel_as_lstmtraining_does():
    codec = Codec.from_texts(["fin بت"])
    assert codec.encode("ﬁn").tolist() == codec.encode("fin").tolist()
    assert codec.encode("بـت ـ").tolist() == codec.encode("بت").tolist()
    assert codec.missing(["ﬁn"]) == {"ﬁ": 1}


def test_words_come_in_reading_order_with_their_places():
    codec = Codec.from_texts(["אב ג"])
    assert codec.words(codec.visual_ids("אב ג")) == [Word("אב", 2, 4, False), Word("ג", 0, 1, True)]


def test_normed_text_has_plain_quotes_and_dashes():
    codec = Codec.from_texts(["“a—b’"])
    assert codec.normed(codec.visual_ids("“a—b’")) == "\"a-b'"


def test_new_syllables_share_the_codes_of_their_jamo(stock_model):
    stock = load_model(stock_model("kor")).codec
    grown = stock.extended(sorted(stock.missing([list(map(chr, range(0xAC00, 0xD7A4)))])))
    assert grown.recoder.codes[: len(stock.alphabet)] == stock.recoder.codes
    assert grown.classes - stock.classes < 10
    code_of = {}
    for point in range(0xAC00, 0xD7A4):
        jamo = unicodedata.normalize("NFD", chr(point)).ljust(3)
        for letter, code in zip(jamo, grown.encode(chr(point)), strict=True):
            assert code_of.setdefault(letter, code) == code
    assert len(set(code_of.values())) == 19 + 21 + 28


def test_clusters_keep_their_labels_when_their_parts_are_added(stock_model, public_data):
    stock = load_model(stock_model("kan")).codec
    lines = read_lstmf(public_data / "lstmf/kan.Arial_Unicode_MS.exp0.lstmf")
    texts = [clean(line.text) for line in lines if not stock.missing([clean(line.text)])]
    assert len(texts) > 400
    assert stock.missing(["ಬಸ್"]) == {"್": 1}
    grown = stock.extended(["್", "\u200c"])
    assert all(grown.visual_ids(text) == stock.visual_ids(text) for text in texts)


def test_a_new_conjunct_is_one_symbol_like_the_old_ones(stock_model):
    stock = load_model(stock_model("kan")).codec
    assert stock.covering(["ಕ್ಱ ಕ್ಕ"]).symbols[len(stock.symbols) :] == ["್ಱ"]
    assert stock.covering(["ಱ ಬಸ್ ಕ"]).symbols[len(stock.symbols) :] == ["ಱ", "್"]


def test_overlapping_clusters_are_found_by_backtracking():
    codec = Codec.from_texts(["ad"])
    entry = codec.alphabet.entries[-1]
    entries = (*codec.alphabet.entries, entry._replace(text="ab"), entry._replace(text="bc"))
    alphabet = type(codec.alphabet)(entries)
    assert alphabet.split("abc") == [alphabet.ids["a"], alphabet.ids["bc"]]
    assert alphabet.missing("abdc") == ["c"]
