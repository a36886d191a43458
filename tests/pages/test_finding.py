"""Listing pages, opening them, finding their lines, and choosing a model for those."""

import subprocess

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from lstmcore.api import recognize
from lstmcore.corpus.shapes import is_one_line
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.pages.binarising import binarised
from lstmcore.pages.choosing import rank_on_lines
from lstmcore.pages.finding import cut_line, find_lines
from lstmcore.pages.scans import Page, list_pages
from lstmcore.tessformat import installed
from tests.pages.drawing import LINES, draw_page


def test_pages_are_listed_as_people_number_them(tmp_path):
    pages = [Image.new("L", (600, 900), shade) for shade in (50, 100, 150)]
    (tmp_path / "more").mkdir()
    for name in ("p10.png", "p2.png", ".hidden.png"):
        pages[0].save(tmp_path / name)
    for name in ("a.tif", "b.PDF"):
        pages[0].save(tmp_path / "more" / name, save_all=True, append_images=pages[1:])
    found = list_pages([tmp_path, tmp_path / "p2.png"])
    stems = ["p2", "p10", "a-0001", "a-0002", "a-0003", "b-0001", "b-0002", "b-0003"]
    assert [page.stem for page in found] == stems
    assert [page.open().convert("L").getpixel((9, 9)) for page in found[2:]] == [50, 100, 150] * 2


@pytest.mark.parametrize("dpi", [72, 200, 600])
def test_a_pdf_gives_its_scan_at_full_size_and_without_blur(tmp_path, dpi):
    scan = draw_page(LINES).convert("1", dither=Image.Dither.NONE)
    scan.save(tmp_path / "scan.pdf", resolution=dpi)
    page = Page(tmp_path / "scan.pdf").open()
    assert page.size == scan.size
    assert np.unique(page).tolist() == [0, 255]


@pytest.mark.parametrize("name", ["a.pdf", "a.tif", "a.png"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"no scan")
    with pytest.raises(LstmcoreError, match=name):
        list_pages([tmp_path])[0].open()


def test_lines_are_found_column_by_column_and_read_well(stock_model):
    page = draw_page(LINES, LINES[::-1], width=900)
    lines = [cut_line(page, box) for box in find_lines(page, "page")]
    assert [line.text for line in recognize(stock_model("eng"), lines)] == LINES + LINES[::-1]
    assert find_lines(Image.new("L", (600, 900), 255), "blank") == []


@pytest.mark.parametrize(
    ("ink", "paper", "dark_share"),
    [
        ("#333", "#ddd", 0),
        ("#c22", "#eed", 0),
        ("#ffe", "#235", 0),
        ("#00f", "#fff", 0),
        ("#321", "#edb", 0.4),
        ("#321", "#edb", 0.6),
    ],
)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_page_is_binarised_as_by_tesseract(stock_model, tmp_path, ink, paper, dark_share, mode):
    stock_model("eng")
    page = draw_page(LINES[:2], width=300).filter(ImageFilter.GaussianBlur(1))
    page.paste(0, (0, 0, round(dark_share * page.width), page.height))
    page = ImageOps.colorize(page, ink, paper).convert(mode)
    page.save(tmp_path / "page.png")
    command = "tesseract page.png out --psm 6 -c tessedit_write_images=1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    with Image.open(next(tmp_path.glob("*.tif"))) as theirs:
        assert np.array_equal(binarised(page), theirs.convert("1"))


@pytest.mark.parametrize("vertical", [False, True])
def test_one_rule_tells_lines_from_pages(vertical):
    row = draw_page(LINES[:1]).crop((50, 55, 800, 100))
    word = row.crop((0, 0, 150, 45)).resize((1050, 315))
    for line in row, row.resize((7500, 450)), word:
        assert is_one_line(line, vertical)
        assert is_one_line(line.rotate(-90, expand=True), vertical=True)
    title = Image.new("L", (900, 1300), 255)
    title.paste(row, (80, 300))
    for page in draw_page(LINES), draw_page(LINES[:2]), draw_page(LINES).reduce(2), title:
        assert not is_one_line(page, vertical)


def test_a_missing_tesseract_is_named(monkeypatch):
    monkeypatch.setattr(installed, "version", lambda: None)
    with pytest.raises(LstmcoreError, match="Whole pages need Tesseract"):
        find_lines(draw_page(LINES), "page")


@pytest.mark.slow
def test_the_model_that_reads_best_is_chosen(stock_model):
    stock_model("eng")
    page = draw_page(LINES)
    lines = [cut_line(page, box) for box in find_lines(page, "page")]
    with Workers(1) as workers:
        ranked = rank_on_lines(lines, LINES, workers)
        assert ranked[0].error < 1
        assert rank_on_lines(lines, LINES, workers, only_close=True)[0] == ranked[0]
        assert rank_on_lines(lines, ["ᚠᚢᚦᚨᚱᚲ"] * len(lines), workers) == []
