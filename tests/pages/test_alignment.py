"""Giving made-up readings their texts. No Tesseract is needed."""

import random
import textwrap

import pytest

from lstmcore.pages import trust
from lstmcore.pages.alignment import align_page
from lstmcore.pages.excerpts import SHORT_TEXT, Book
from lstmcore.pages.finding import LineBox
from tests.pages.drawing import LINES, PROSE, flowing, typeset

PRINTED = typeset(PROSE)
PAGE = PRINTED[30:55]


def rows(count):
    return [LineBox(0, 50 * row, 900, 50 * row + 48) for row in range(count)]


def reader(boxes, readings):
    return lambda asked: [dict(zip(boxes, readings, strict=True))[box] for box in asked]


def aligned(readings, text, hyphen="-"):
    boxes = rows(len(readings))
    return align_page([boxes], [reader(boxes, readings)], Book(text), hyphen)


def labels(readings, text, **options):
    return [line.text for line in aligned(readings, text, **options)]


def misread(line, rate, rng):
    def letter(right):
        wrong = rng.choice("aeinrstl.,'")
        return rng.choice(["", wrong, wrong, right + wrong]) if rng.random() < rate else right

    return " ".join("".join(map(letter, line)).split())


FORMS = {
    "lines": lambda: "\n".join(PAGE),
    "flowing": lambda: flowing(PAGE),
    "wrapped anew": lambda: textwrap.fill(flowing(PAGE), 70),
    "book": lambda: flowing(PRINTED),
    "windows": lambda: "\r\n\r\n".join(f"  {line}\t" for line in PAGE) + "\f",
    "soft hyphens": lambda: "\n".join(PAGE).replace("-\n", "\xad\n").replace("ou", "o\xadu"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_text_gives_the_lines_as_printed(form):
    assert any(line.endswith("-") for line in PAGE)
    assert labels(PAGE, FORMS[form]()) == PAGE


@pytest.mark.parametrize(("rate", "least"), [(0.03, 0.9), (0.12, 0.7)])
@pytest.mark.parametrize("form", ["lines", "flowing", "book"])
def test_misreadings_lose_lines_but_hardly_give_wrong_ones(form, rate, least):
    pairs = []
    for rng in map(random.Random, range(8)):
        found = labels([misread(line, rate, rng) for line in PAGE], FORMS[form]())
        pairs += [(text, line) for text, line in zip(found, PAGE, strict=True) if text]
    assert len(pairs) >= least * 8 * len(PAGE)
    assert sum(text != line for text, line in pairs) <= 0.01 * len(pairs)


def test_titles_footnotes_and_columns_may_be_anywhere_or_missing():
    left, right, note = PAGE[:10], PAGE[10:20], LINES[:2]
    filler = " ".join(f"word{number}" for number in range(SHORT_TEXT // 4))
    text = f"{flowing(left + right)}\n{filler}\n{flowing(note)}"
    page = ["A RUNNING TITLE 17", *right, *left, *note]
    found = aligned(page, text)
    assert [line.text for line in found] == ["", *page[1:]]
    assert found[0].doubt == trust.NOT_IN_TEXT


@pytest.mark.parametrize("other", [PRINTED[60:85], PRINTED[:25] + PRINTED[60:] * 3])
def test_the_text_of_other_pages_gives_no_line(other):
    title = "The islands and those who live on them"
    found = aligned([title, *PAGE], f"{title}\n{flowing(other)}")
    assert {(line.text, line.doubt) for line in found} == {("", trust.OTHER_PAGE)}
    assert not any(labels(PAGE, ""))


@pytest.mark.parametrize("join", [" ", "\n"])
@pytest.mark.parametrize("edition", ["sold", "sold hot black coffee", "sold brandy"])
def test_a_line_that_the_edition_words_otherwise_is_left_out(edition, join):
    text = join.join(LINES).replace("sold coffee", edition)
    assert labels(LINES, text) == [*LINES[:3], "", *LINES[4:]]


def test_a_mark_that_no_line_reads_goes_to_neither():
    text = flowing([*LINES[:3], "*", *LINES[3:]])
    assert labels(LINES, text) == [*LINES[:2], "", "", *LINES[4:]]


def test_the_hyphen_is_the_one_that_is_printed():
    page = ["the ferry left the har-", "bour with a well-", "known captain on board"]
    text = "the ferry left the harbour with a well-known captain on board"
    assert labels(page, text) == page
    assert labels(page, text, hyphen="⸗") == [page[0].replace("-", "⸗"), *page[1:]]
    assert Book(text.replace("-", "⸗")).hyphen == "⸗"
    bare = [page[0][:-1], *page[1:]]
    assert aligned(bare, text)[0].doubt == trust.UNCLEAR_HYPHEN
    assert labels(bare, text, hyphen="") == bare


@pytest.mark.parametrize(
    ("page", "join"),
    [
        (["غادرت العبّارة الميناء في الساعة 7", "ولم ينم أحد من الركاب تلك الليلة"], " "),
        (["渡轮七点离开港口小镇渐渐远", "去船上没有一个人睡着过觉。"], ""),
        (["नाव सात बजे बंदरगाह से निकली और", "शहर पीछे छोटा होता चला गया"], " "),
        (["Die Fa\u0364hre verließ den Hafen, daß die", "Stadt im ﬂachen Dunſt verſank."], " "),
    ],
)
def test_other_scripts_keep_their_spelling(page, join):
    readings = [line.replace("ſ", "s").replace("a\u0364", "ä").replace("ّ", "") for line in page]
    assert labels(readings, join.join(page)) == page


def test_later_cuts_and_readers_fill_only_the_holes():
    boxes, printed = rows(len(LINES)), [*LINES[:4], f"- {LINES[4]}", *LINES[5:]]
    wider = [box._replace(right=950) for box in boxes]
    cut_short = [*LINES[:-1], "lllll lllll"]
    first = reader(boxes + wider, cut_short + printed[:-1] + cut_short[-1:])
    second = reader(boxes + wider, LINES + printed)
    found = align_page([boxes, wider], [first, second], Book("\n".join(printed)), "-")
    assert [line.text for line in found] == printed
    assert [line.box for line in found] == [*boxes[:4], wider[4], *boxes[5:]]
