"""Labels stand in the order in which FriBiDi lays a text out, or the line is reported."""

import ctypes
import ctypes.util
import random

import pytest

from lstmcore.tessformat.loading import load_model
from lstmcore.text.bidi import order_flaw
from lstmcore.text.codec import Codec

LEFT_TO_RIGHT, RIGHT_TO_LEFT = 0x110, 0x111
SCRIPTS = {
    "arabic-indic": ("ابتسم", "٠١٢٩"),
    "persian": ("ابپگم", "۰۱۲۹"),
    "european": ("ابتسم", "0129"),
    "hebrew": ("אבגדם", "0129"),
}
# w is a word, n a number and l a Latin word.
PRINTED = [
    "w",
    "w",
    "n",
    "nw",
    "wn",
    "n-n",
    "n - n",
    "n/n/n",
    "n.n",
    "n%",
    "(n)",
    "(w)",
    "w،",
    "w:",
]
ODD = [*PRINTED, "l", "ln", "wl", "n-l", "+n", "n..n", "$n", "-", "(l)"]
ONE_BRACKET = {ord(")"): "("}  # Around a Latin word, Tesseract wants brackets as they look.


@pytest.fixture(scope="module")
def layouts():
    """A function from a text to its left-to-right orders, for both directions of the paragraph."""
    if not (name := ctypes.util.find_library("fribidi")):
        pytest.skip("FriBiDi is not installed")
    library = ctypes.CDLL(name)

    def layout(text, direction):
        logical = (ctypes.c_uint32 * len(text))(*map(ord, text))
        places, base = (ctypes.c_int * len(text))(), ctypes.c_uint32(direction)
        assert library.fribidi_log2vis(
            logical, len(text), ctypes.byref(base), None, None, places, None
        )
        return "".join(text[place] for place in places)

    return lambda text: (layout(text, RIGHT_TO_LEFT), layout(text, LEFT_TO_RIGHT))


def random_lines(script, forms, opening):
    rng, pools = random.Random(script), dict(zip("wnl", (*SCRIPTS[script], "abc"), strict=True))
    for _ in range(400):
        shape = " ".join([*opening, *rng.choices(forms, k=rng.randint(1, 5))])
        yield "".join("".join(rng.choices(pools[c], k=3)) if c in pools else c for c in shape)


def labels(codec, text):
    return "".join(codec.symbols[id_] for id_ in codec.visual_ids(text))


@pytest.mark.parametrize("script", SCRIPTS)
def test_words_and_numbers_are_labelled_as_printed_and_come_back_as_given(layouts, script):
    texts = list(random_lines(script, PRINTED, opening="w"))
    codec = Codec.from_texts(texts)
    for text in texts:
        assert labels(codec, text) == layouts(text)[0]
        assert codec.text(codec.visual_ids(text)) == text
        assert not order_flaw(text)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_line_is_reported_exactly_if_it_differs(layouts, script):
    texts = [text for text in random_lines(script, ODD, "") if set(text) & set(SCRIPTS[script][0])]
    codec = Codec.from_texts(texts)
    sound = [
        labels(codec, text).translate(ONE_BRACKET)
        in [each.translate(ONE_BRACKET) for each in layouts(text)]
        and codec.text(codec.visual_ids(text)) == text
        for text in texts
    ]
    assert [not order_flaw(text) for text in texts] == sound
    assert 0 < sound.count(False) < len(texts) / 2


def test_the_digits_of_a_stock_model_are_labelled_as_printed(layouts, stock_model):
    stock, text = load_model(stock_model("ara")).codec, "سنة ١٠٠م أو ١٠-١١"
    grown = stock.covering([text])
    assert labels(stock, text) == labels(grown, text) == layouts(text)[0]
    assert grown.text(grown.visual_ids(text)) == text
