"""However many cores there are, the pages in flight stay within one budget of memory."""

import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from PIL import Image

from lstmcore.config.loading import load_settings
from lstmcore.corpus import sources
from lstmcore.corpus.records import Handling
from lstmcore.engine.workers import Workers
from lstmcore.images.pages import page_pixels
from lstmcore.pages import memory, tesseract
from lstmcore.pages.aligned import write_lines
from lstmcore.pages.aligning import align_pages
from lstmcore.pages.scans import Page, list_pages
from lstmcore.pages.scoring import score_pages
from lstmcore.pages.texts import pages_of_run
from lstmcore.pages.truth import text_page
from tests.pages.drawing import LINES, SAMPLE, write_page

CORES = 12


def test_the_pixels_of_a_page_are_known_before_it_is_decoded(tmp_path):
    first, second = Image.new("L", (600, 900)), Image.new("L", (1000, 300))
    for name in "a.tif", "b.pdf":
        first.copy().save(
            tmp_path / name, save_all=True, append_images=[second.copy()], dpi=(99, 99)
        )
    counts = [page_pixels(page.file, page.frame) for page in list_pages([tmp_path])]
    assert counts == pytest.approx([540_000, 300_000] * 2, rel=0.001)


@pytest.mark.parametrize(("size", "at_once"), [((3300, 4900), 6), ((12_000, 12_000), 1)])
def test_as_many_pages_as_fit_are_worked_on_together(monkeypatch, tmp_path, size, at_once):
    monkeypatch.setattr(memory, "page_pixels", lambda *_: size[0] * size[1])
    together, inside, seen = threading.Barrier(at_once, timeout=60), [], []

    def work():
        inside.append(1)
        together.wait()
        time.sleep(0.005)
        seen.append(len(inside))
        inside.pop()
        raise ZeroDivisionError  # A failure gives the room back too.

    def visit(_):
        with suppress(ZeroDivisionError):
            memory.with_room(Page(tmp_path), work)

    with Workers(CORES) as workers:
        workers.map(visit, range(2 * CORES))
    assert max(seen) == at_once


def test_large_pages_pass_through_few_threads_however_many_wait(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "page_pixels", lambda *_: 12_000**2)
    monkeypatch.setattr(memory, "_THREADS", ThreadPoolExecutor(CORES))
    everyone = threading.Barrier(CORES, timeout=60)

    def visit(_):
        everyone.wait()
        return memory.with_room(Page(tmp_path), threading.get_ident)

    with Workers(CORES) as workers:
        assert len(set(workers.map(visit, range(CORES)))) < CORES


@pytest.mark.slow
def test_aligning_cutting_and_scoring_hold_no_pixels_beyond_the_budget(
    monkeypatch, stock_model, tmp_path
):
    for number in range(6):
        write_page(tmp_path / f"{number}.png", LINES[number : number + 3] * 3)
    monkeypatch.setattr(memory, "BUDGET_MB", 3 * memory.MB_PER_PAGE - 1)
    alive, counts, decode = weakref.WeakValueDictionary(), [], Page.open

    def counted(page):
        alive[object()] = image = decode(page)
        time.sleep(0.02)  # The other threads would catch up.
        if len(alive) > 2:
            gc.collect()  # A finished page may still hang in a cycle of frames.
        counts.append(len(alive))
        return image

    monkeypatch.setattr(Page, "open", counted)
    model = stock_model("eng")
    settings = load_settings(overrides={"ground_truth": [tmp_path], "start_model": str(model)})
    texts = pages_of_run(settings)
    with Workers(CORES) as workers:
        pages = align_pages(texts, settings, tmp_path / "cache", workers).pages
        write_lines(pages, tmp_path / "lines", workers, with_text=True)
        monkeypatch.setattr(tesseract, "run", lambda *_: "")
        score_pages([text_page(one, "-") for one in texts], {"a": model}, [3], workers)
    assert (len(counts), max(counts)) == (3 * 6, 2)


def test_lines_are_cut_from_large_pages_by_fewer_workers(monkeypatch):
    workers = []
    monkeypatch.setattr(
        sources, "map_in_order", lambda _, __, *counts: workers.append(counts) or ()
    )
    for pixels in 100_000, 3300 * 4900:
        monkeypatch.setattr(sources, "page_pixels", lambda _, pixels=pixels: pixels)
        list(sources.read_sources([SAMPLE / "train"], Handling(), CORES))
    assert workers == [(CORES, 0), (6, 0)]
