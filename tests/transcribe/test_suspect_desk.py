"""A run's suspects, and what decisions on them do to the table of corrections."""

import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

from lstmcore.config.loading import load_settings
from lstmcore.corpus.corrections import Correction, read_corrections
from lstmcore.corpus.records import PAGE_TEXT
from lstmcore.documents import write_document
from lstmcore.pages.aligned import AlignedPage
from lstmcore.pages.alignment import PageLine
from lstmcore.pages.finding import LineBox
from lstmcore.pages.scans import Page
from lstmcore.pages.texts import TextFile, TextPage
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import with_own_corrections
from lstmcore.spreadsheet import write_table
from lstmcore.transcribe.desk import Decision
from lstmcore.transcribe.origins import Origins
from lstmcore.transcribe.suspect_desk import SuspectDesk
from tests.samples import stored_corpus, write_lines


@pytest.fixture
def name(tmp_path):
    return str(write_lines(tmp_path / "lines", ["11", "22", "33"]) / "0000.gt.txt")


@pytest.fixture
def run(name, tmp_path):
    """A function that leaves what a run leaves, with one suspect, and returns its folder."""

    def load():
        settings = with_own_corrections(load_settings(overrides={"output": tmp_path}))
        folder, table = settings.folder, settings.data.corrections
        write_document(folder / layout.FROZEN_SETTINGS, settings.model_dump(mode="json"))
        (folder / layout.CORPUS).parent.mkdir(exist_ok=True)
        stored_corpus(folder / layout.CORPUS, tmp_path / "lines", data__corrections=table)
        write_table(folder / layout.SUSPECTS, ["line", "reading"], [[name, "-1"]])
        return folder

    return load


def decide(folder, state, text=""):
    """Decide on the suspect in a sitting of its own, and return the table."""
    with SuspectDesk(folder, 1) as desk:
        card = desk.offer("a", []) or desk.card(desk.history()[0])
        assert "".join(piece for piece, _ in card["reading"]) == "-1"
        desk.decide(card["key"], Decision(state, text), card["seen"])
        assert desk.offer("a", []) is None
    table = folder / layout.CORRECTIONS
    return read_corrections(table) if table.exists() else None


def test_a_line_that_is_right_causes_no_rerun(run):
    assert decide(run(), "confirmed", "11") is None


def test_a_row_always_starts_from_the_text_of_the_source(run, name):
    assert decide(run(), "confirmed", "12") == [Correction(name, "correct", "11", "12")]
    folder = run()  # Its corpus now has the corrected text.
    for text in "13", "14":
        assert decide(folder, "confirmed", text) == [Correction(name, "correct", "11", text)]
    assert decide(folder, "rejected") == [Correction(name, "exclude", "11", "14")]
    assert decide(folder, "confirmed", "11") == []


def test_a_moved_run_and_a_run_of_a_sweep_use_the_table_that_the_next_run_reads(run, tmp_path):
    decide(run(), "confirmed", "12")
    moved = run().rename(tmp_path / "moved")
    (part := moved / layout.RUNS / "1_seed-0").mkdir(parents=True)
    (moved / layout.SUSPECTS).rename(part / layout.SUSPECTS)
    with SuspectDesk(part, 1) as desk:
        assert desk.status()["saved_in"] == str(moved / layout.CORRECTIONS)
        assert desk.status()["corrected"] == 1


def test_an_outlined_line_is_shown_on_its_page_for_as_long_as_that_is_there(tmp_path):
    source = shutil.copytree(
        Path(__file__).parents[1] / "corpus/inputs/page-and-alto", tmp_path / "in"
    )
    settings = load_settings(overrides={"output": tmp_path, "ground_truth": [source]})
    folder = settings.folder
    write_document(folder / layout.FROZEN_SETTINGS, settings.model_dump(mode="json"))
    (folder / layout.CORPUS).parent.mkdir(exist_ok=True)
    stored_corpus(folder / layout.CORPUS, source)
    write_table(folder / layout.SUSPECTS, ["line", "reading"], [[f"{source}/page/p.xml#l2", "x"]])
    with SuspectDesk(folder, 1) as desk:
        card = desk.offer("a", [])
        assert card["box"] == pytest.approx([40 / 700, 87 / 2100, 482 / 700, 120 / 2100], abs=1e-4)
        assert Image.open(io.BytesIO(desk.page(card["page"]))).size == (700, 2100)
        assert desk.page("another") is None
    shutil.rmtree(source)
    with SuspectDesk(folder, 1) as desk:
        assert "page" not in desk.offer("a", [])


def test_an_aligned_line_is_found_on_its_page_by_its_name(tmp_path):
    book = tmp_path / "my #1 book.tif"
    Image.new("L", (50, 50)).save(book, save_all=True, append_images=[Image.new("L", (400, 800))])
    page = AlignedPage(TextPage(Page(book, 1, 2), str(book), TextFile("book.txt")), "", [])
    name = page.name_of(PageLine(LineBox(40, 200, 300, 240), ""))
    origins = Origins([name, "other.gt.txt"], [PAGE_TEXT], load_settings())
    assert origins.of(name)["box"] == [0.1, 0.25, 0.75, 0.3]
    assert Image.open(io.BytesIO(origins.page(origins.of(name)["page"]))).size == (400, 800)
    assert origins.of("other.gt.txt") == {}
    book.unlink()
    assert Origins([name], [PAGE_TEXT], load_settings()).of(name) == {}
