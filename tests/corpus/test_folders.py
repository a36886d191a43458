import os
import shutil
import unicodedata
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from lstmcore.corpus.filenames import families_in
from lstmcore.corpus.scan import scan_all
from lstmcore.errors import LstmcoreError
from tests.corpus.helpers import read, texts
from tests.samples import line_image, rendered_lines, write_lines

TEXT = "Café über 12"


def pair(folder, image="a.png", text="a.gt.txt", content=TEXT, pixels=None):
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(line_image(TEXT) if pixels is None else pixels).save(folder / image)
    (folder / text).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize(
    "content",
    [
        f"{TEXT}\r\n",
        f"\ufeff{TEXT}",
        unicodedata.normalize("NFD", TEXT),
        f"{TEXT}\n\f",
        f"\n\n  {TEXT} \n\n",
        "Café\xa0über\t12",
        f"\u200e{TEXT}",
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    pair(tmp_path, content=content)
    assert texts(tmp_path) == [TEXT]


@pytest.mark.parametrize(
    ("image", "text"),
    [
        ("a.bin.png", "a.gt.txt"),
        ("a.nrm.png", "a.gt.txt"),
        ("a.raw.png", "a.raw.gt.txt"),
        ("A.TIF", "A.GT.TXT"),
        ("a b.1.{x} ж.jpeg", "a b.1.{x} ж.gt.txt"),
        ("e\u0301.png", "é.gt.txt"),
        (os.fsdecode(b"\xe9.png"), os.fsdecode(b"\xe9.gt.txt")),
    ],
)
def test_names_as_people_choose_them(tmp_path, image, text):
    try:
        pair(tmp_path / "deep" / "er", image, text)
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    (tmp_path / "deep" / "er" / f"._{image}").write_bytes(b"\0\5\26\7")
    lines, faults = read(tmp_path)
    assert ([line.text for line in lines], faults) == ([TEXT], [])
    assert lines[0].name.encode().lower().endswith(b".gt.txt")


def test_links_are_followed_once_and_nothing_is_written(tmp_path):
    real = write_lines(tmp_path / "real", ["one", "two"])
    source = tmp_path / "source"
    source.mkdir()
    (source / "linked").symlink_to(real)
    (source / "loop").symlink_to(source)
    os.mkfifo(source / "pipe.png")
    real.chmod(0o555)
    before = sorted(real.iterdir())
    assert texts(source) == ["one", "two"]
    assert sorted(real.iterdir()) == before
    real.chmod(0o755)


def test_tesstrains_by_products_and_earlier_results_are_not_lines(tmp_path):
    pair(tmp_path)
    shutil.copy(tmp_path / "a.png", tmp_path / "a.nrm.png")
    for name in ("a.box", "a.lstmf", "notes.txt"):
        (tmp_path / name).write_text("x")
    pair(tmp_path / "results")
    (tmp_path / "results" / ".lstmcore.json").touch()
    assert texts(tmp_path) == [TEXT]
    assert next(scan_all([tmp_path])).files() == [
        str(tmp_path / "a.gt.txt"),
        str(tmp_path / "a.png"),
    ]


def test_a_folder_is_listed_once_however_many_of_its_files_are_named(tmp_path):
    for name in "abc":
        pair(tmp_path, f"{name}.png", f"{name}.gt.txt", name)
    with mock.patch("lstmcore.corpus.pairing.families_in", side_effect=families_in) as listing:
        assert texts(*sorted(tmp_path.glob("*.png"))) == ["a", "b", "c"]
    assert listing.call_count == 1


def test_all_faults_are_found_in_one_pass(tmp_path):
    line = line_image("a row of text on a page", degradation=0)
    cases = {
        "empty text": {"content": " \n"},
        "multi-line text": {"content": "one\ntwo\n"},
        "not UTF-8": {"content": TEXT.encode("cp1252")},
        "damaged text": {"content": "Caf\ufffd"},
        "blank image": {"pixels": np.full((30, 90), 255, np.uint8)},
        "not a line": {"pixels": line[:2]},
        "whole page": {"pixels": np.vstack([line] * 12)},
        "vertical line": {"pixels": np.rot90(line)},
        "unreadable image": {},
        "missing partner": {},
    }
    for kind, case in cases.items():
        pair(tmp_path, f"{kind}.png", f"{kind}.gt.txt", **case)
    pair(tmp_path)
    (tmp_path / "unreadable image.png").write_text("<html>")
    (tmp_path / "missing partner.png").rename(tmp_path / "missing partner 2.png")
    lines, faults = read(tmp_path)
    assert len(lines) == 1 and len(faults) == len(cases) + 1
    for fault in faults:
        assert fault.rejected and fault.where.startswith(str(tmp_path / fault.kind))
        assert fault.cause and fault.remedy.endswith(".")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_named_as_not_utf8(tmp_path, encoding):
    pair(tmp_path, content="plain".encode(encoding))
    assert [fault.kind for fault in read(tmp_path)[1]] == ["not UTF-8"]


def test_a_line_with_two_faults_is_counted_once(tmp_path):
    pair(tmp_path, content="")
    (tmp_path / "a.png").write_bytes(b"")
    found = [(fault.kind, fault.rejected) for fault in read(tmp_path)[1]]
    assert found == [("empty text", True), ("unreadable image", False)]


def test_light_text_is_kept_as_supplied_and_reported(tmp_path):
    pair(tmp_path, pixels=255 - line_image(TEXT))
    (line,), (remark,) = read(tmp_path)
    assert np.array_equal(line.image(), 255 - line_image(TEXT))
    assert (remark.kind, remark.rejected) == ("light on dark", False)


def test_text_whose_order_tesseract_cannot_follow_is_reported(tmp_path):
    pair(tmp_path, content="3-4 كتب جديدة")
    (_,), (remark,) = read(tmp_path)
    assert (remark.kind, remark.rejected) == ("order of text", False)


def test_dark_text_is_never_taken_for_light_or_for_a_page(tmp_path):
    rendered_lines(tmp_path, 80, alphabet="MW8il.- ", length=(1, 9), size=120, degradation=2)
    lines, faults = read(tmp_path)
    assert (len(lines), faults) == (80, [])


def test_vertical_lines_are_turned_left(tmp_path):
    pair(tmp_path, pixels=np.rot90(line_image(TEXT), -1))
    assert np.array_equal(read(tmp_path, vertical=True)[0][0].image(), line_image(TEXT))


def test_a_very_long_line_keeps_its_file(tmp_path):
    pair(tmp_path, pixels=np.hstack([line_image(TEXT)] * 50)[:, :7000])
    (line,), _ = read(tmp_path)
    assert line.size[0] == 7000 and line.encoded == (tmp_path / "a.png").read_bytes()


def test_a_missing_source_is_an_error(tmp_path):
    with pytest.raises(LstmcoreError, match="no such folder or file"):
        read(tmp_path / "nothing")


@pytest.mark.parametrize(("name", "remedy"), [("lines.ZIP", "Unpack"), ("lines.xlsx", "as CSV")])
def test_archives_and_workbooks_are_not_taken_for_badly_encoded_text(tmp_path, name, remedy):
    (tmp_path / name).write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(LstmcoreError, match=remedy):
        read(tmp_path / name)
