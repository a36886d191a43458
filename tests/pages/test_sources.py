"""Which files are pages with plain text, and which are lines."""

import shutil

import pytest
from PIL import Image

from lstmcore.corpus.records import PAGE_TEXT
from lstmcore.corpus.scan import scan_all
from lstmcore.errors import LstmcoreError
from lstmcore.pages.texts import text_pages
from tests.corpus.helpers import read
from tests.pages.drawing import LINES, PROSE

PAGE, LINE, TEXT = (900, 1300), (900, 48), "\n".join(LINES)


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content)
        elif isinstance(content, list):
            first, *rest = (Image.new("L", size) for size in content)
            first.save(folder / name, save_all=True, append_images=rest)
        else:
            Image.new("L", content).save(folder / name)


def pages(folder, *sources):
    found = text_pages(scan_all([folder / source for source in sources or [""]]))
    return [f"{one.page.stem} {one.text.name.removeprefix(f'{folder}/')}" for one in found]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.png": PAGE, "a.txt": TEXT}, ["a a.txt"]),
        ({"a.jpg": PAGE, "a.gt.txt": PROSE}, ["a a.gt.txt"]),
        ({"a.png": PAGE, "a.txt": TEXT, "b.png": PAGE, "b.txt": "END"}, ["a a.txt", "b b.txt"]),
        ({"a.png": PAGE, "a.txt": TEXT, "b.png": LINE, "b.txt": PROSE[:300]}, ["a a.txt"]),
        ({"img/a.png": PAGE, "txt/a.txt": TEXT}, ["a txt/a.txt"]),
        ({"a.tif": [PAGE] * 2, "a.txt": TEXT}, ["a-0001 a.txt", "a-0002 a.txt"]),
        ({"a.pdf": [PAGE] * 2, "a.gt.txt": TEXT}, ["a-0001 a.gt.txt", "a-0002 a.gt.txt"]),
        (
            {"10.png": PAGE, "9.png": PAGE, "b.txt": TEXT, "README.txt": TEXT},
            ["9 b.txt", "10 b.txt"],
        ),
        ({"scans/1.png": PAGE, "all.pdf": [PAGE], "b.gt.txt": PROSE}, ["1 b.gt.txt"]),
        ({"scan.pdf": [PAGE], "b.txt": PROSE}, ["scan b.txt"]),
        (
            {"a/1.png": PAGE, "a/x.txt": TEXT, "b/2.png": PAGE, "b/y.txt": TEXT},
            ["1 a/x.txt", "2 b/y.txt"],
        ),
        # Lines: long, tall, cut large, or beside files about them.
        ({"a.png": (9000, 260), "a.gt.txt": PROSE[:200]}, []),
        ({"a.png": (60, 2400), "a.gt.txt": "字" * 120}, []),
        ({"a.png": (1400, 900), "a.gt.txt": "of"}, []),
        ({"a.png": LINE, "a.gt.txt": TEXT}, []),
        ({"a.png": LINE, "b.png": LINE, "about.txt": PROSE}, []),
        ({"gt/a.png": LINE, "gt/a.gt.txt": "a", "paper.pdf": [PAGE], "about.txt": PROSE}, []),
        ({"1.png": PAGE, "2.png": PAGE, "LICENSE.txt": PROSE}, []),
    ],
)
def test_pages_are_told_from_lines(tmp_path, files, expected):
    lay_out(tmp_path, files)
    assert pages(tmp_path) == expected


def test_files_may_be_named(tmp_path):
    lay_out(tmp_path, {"scans/1.png": PAGE, "text/b.txt": TEXT, "c.pdf": [PAGE], "c.txt": TEXT})
    assert pages(tmp_path, "scans", "text/b.txt") == ["1 text/b.txt"]
    assert pages(tmp_path, "c.pdf") == pages(tmp_path, "c.pdf", "c.txt") == ["c c.txt"]
    assert not any(scan.faults for scan in scan_all([tmp_path / "scans", tmp_path / "text/b.txt"]))
    shutil.rmtree(tmp_path / "scans")
    with pytest.raises(LstmcoreError, match="neither a list"):
        pages(tmp_path, "text/b.txt")


def test_a_page_is_never_read_as_a_line(tmp_path):
    lay_out(tmp_path, {"a.png": PAGE, "a.txt": PROSE[:900]})
    assert [entry.kind for entry in next(scan_all([tmp_path])).entries] == [PAGE_TEXT]
    lines, (fault,) = read(tmp_path)
    assert not lines
    assert "evaluate --pages" in fault.remedy
