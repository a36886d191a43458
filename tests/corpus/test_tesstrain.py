"""What tesstrain users already have: boxes, .lstmf files and lists of them."""

import subprocess

import numpy as np
import pytest
from PIL import Image

from lstmcore.text.codec import Codec
from tests.corpus.helpers import read, texts
from tests.samples import line_image, write_lines

ARABIC = "كتب (الولد) 1987 درسا."
ARABIC_FROM_THE_LEFT = ".اسرد 1987 )دلولا( بتك"


def wordstr(image, text, page=0):
    width, height = image.size
    return f"WordStr 0 0 {width} {height} {page} #{text}\n\t 0 0 {width} {height} {page}\n"


def test_symbol_boxes_on_a_multi_page_tiff(tmp_path):
    first = np.full((120, 200), 255, np.uint8)
    first[10:40, 10:60] = line_image("a # b", degradation=0)[:30, :50]
    first[70:100, 10:40] = line_image("cd", degradation=0)[:30, :30]
    second = Image.fromarray(line_image("last"))
    Image.fromarray(first).save(tmp_path / "x.tif", save_all=True, append_images=[second])
    rows = ["a 10 80 20 110 0", "  20 80 30 110 0", "# 30 80 60 110 0", "\t 60 80 199 119 0"]
    rows += ["c 10 20 25 50", "d 25 20 40 50"]
    content = "\r\n".join([*rows, wordstr(second, "last # one", 1) + wordstr(second, "lost", 2)])
    (tmp_path / "x.box").write_bytes(content.encode("utf-8-sig"))
    lines, (fault,) = read(tmp_path)
    assert [line.text for line in lines] == ["a #", "cd", "last # one"]
    assert np.array_equal(lines[0].image(), first[6:44, 6:64])
    assert np.array_equal(lines[2].image(), np.asarray(second))
    assert "no page 2" in fault.cause


def test_a_row_that_is_no_box_is_named(tmp_path):
    Image.fromarray(line_image("a")).save(tmp_path / "x.png")
    (tmp_path / "x.box").write_text("a 0 0 9 9 0\nb 0 0 nine 9 0\n")
    assert "row 2" in read(tmp_path)[1][0].cause


def test_arabic_gives_the_same_labels_by_every_route(tmp_path, stock_model):
    png = write_lines(tmp_path, [ARABIC]) / "0000.png"
    with Image.open(png) as image:
        png.with_suffix(".box").write_text(wordstr(image, ARABIC_FROM_THE_LEFT), "utf-8")
    stock_model("eng")
    command = ["tesseract", png, png.with_suffix(""), "--psm", "13", "lstm.train"]
    subprocess.run(command, check=True, capture_output=True)
    lines, faults = read(*(png.with_suffix(suffix) for suffix in (".gt.txt", ".box", ".lstmf")))
    assert faults == [] and [line.kind for line in lines] == ["gt.txt", "box", "lstmf"]
    assert len({line.digest for line in lines}) == 1
    codec = Codec.from_texts([ARABIC])
    for line in lines:
        assert line.text == ARABIC
        assert "".join(codec.symbols[id] for id in codec.visual_ids(line.text)) == (
            ARABIC_FROM_THE_LEFT
        )


def test_a_list_names_files_as_tesstrain_does(tmp_path):
    write_lines(tmp_path / "data" / "x-ground-truth", ["one", "two", "three"])
    listing = tmp_path / "data" / "x" / "list.train"
    listing.parent.mkdir()
    names = ["0002.png", "0000.gt.txt", "0007.lstmf"]
    listing.write_text("".join(f"data/x-ground-truth/{name}\r\n\n" for name in names))
    lines, (fault,) = read(listing)
    assert [line.text for line in lines] == ["three", "one"]
    assert (fault.kind, fault.where) == ("missing partner", f"{listing}:5")


def test_real_lstmf_files_and_a_truncated_one(public_data, tmp_path):
    file = public_data / "lstmf" / "kor.Arial_Unicode_MS.exp0.lstmf"
    content = file.read_bytes()
    assert len(texts(file)) == int.from_bytes(content[:4], "little")
    (tmp_path / "cut.lstmf").write_bytes(content[:5000])
    assert [fault.kind for fault in read(tmp_path)[1]] == ["unreadable file"]


def boxed(folder, rows):
    Image.fromarray(np.tile(line_image("some ink on a line")[:30, :200], (3, 2))).save(
        folder / "x.png"
    )
    (folder / "x.box").write_text("\n".join(rows), "utf-8")
    return folder / "x.box"


def symbols(text, lefts, widths, bottom=60):
    places = zip(text, lefts, widths, strict=True)
    return [f"{one} {left} {bottom} {left + width} {bottom + 20} 0" for one, left, width in places]


@pytest.mark.parametrize(
    ("text", "lefts", "widths", "wanted"),
    [
        ("abcde", [0, 12, 24, 46, 58], [10] * 5, "abc de"),
        ("01170", [0, 19, 34, 45, 60], [13, 5, 5, 13, 13], "01170"),
        ("milli", [0, 20, 35, 65, 80], [14, 4, 4, 4, 4], "mil li"),
        ("一二三。四", [0, 22, 44, 66, 88], [20, 20, 20, 5, 20], "一二三。四"),
        ("abcde", [0, 11, 31, 43, 64], [10, 19, 7, 20, 10], None),
    ],
)
def test_spaces_come_from_gaps_only_where_those_are_clear(tmp_path, text, lefts, widths, wanted):
    lines, faults = read(boxed(tmp_path, symbols(text, lefts, widths)))
    assert [line.text for line in lines] == ([wanted] if wanted else [])
    assert wanted or faults[0].kind == "unclear spaces"


@pytest.mark.parametrize("page", [" 0", ""])
def test_an_editor_may_trim_spaces_and_line_ends(tmp_path, page):
    rows = [
        f"{symbol} 0 {bottom} 200 {bottom + 25}{page}".strip()
        for text, bottom in (("1 a 2\t", 60), ("b 0\t", 30))
        for symbol in text
    ]
    assert texts(boxed(tmp_path, rows)) == ["1 a 2", "b 0"]


@pytest.mark.parametrize(
    "text", ["אמר (שלום) והלך", "קטע) ראשון", "אמר ( שלום ) והלך", "«قال» [هو]"]
)
@pytest.mark.parametrize("mirrored", [False, True])
def test_brackets_are_the_same_whether_or_not_a_tool_has_mirrored_them(tmp_path, text, mirrored):
    visual = text[::-1].translate(str.maketrans("()[]«»", ")(][»«") if mirrored else {})
    assert texts(boxed(tmp_path, [f"WordStr 0 60 200 90 0 #{visual}"])) == [text]
