"""What becomes of decisions on lines, across tabs and restarts."""

import random
import shutil
import threading
import time

import pytest
from PIL import Image

from lstmcore.config.loading import load_settings
from lstmcore.errors import LstmcoreError
from lstmcore.tessformat import installed
from lstmcore.transcribe import supply
from lstmcore.transcribe.desk import Conflict, Decision
from lstmcore.transcribe.drafts import Draft, Drafter
from lstmcore.transcribe.pairs import Pairs
from lstmcore.transcribe.scan_desk import ScanDesk
from tests.corpus.helpers import texts
from tests.samples import write_lines
from tests.transcribe.browser import STORY, saved_texts, write_scans

OPEN = Decision()


def offered(desk, tab="a"):
    """The cards of all open lines."""
    cards = []
    while card := desk.offer(tab, [one["key"] for one in cards]):
        cards.append(card)
    return cards


@pytest.mark.parametrize("seed", range(3))
def test_the_pairs_are_the_confirmed_lines_whatever_happens(open_desk, tmp_path, seed):
    desk, rng = open_desk(), random.Random(seed)
    expected = dict.fromkeys((card["key"] for card in offered(desk)), OPEN)
    assert len(expected) == 12
    for step in range(60):
        key = rng.choice(sorted(expected))
        before, action = expected[key], rng.choice([*3 * ["confirmed"], "rejected", "skipped"])
        desk.keep_unfinished(rng.choice(sorted(expected)), "only typed", OPEN)
        desk.decide(key, Decision(action, f" a\u0308  {step} "), before)
        if action != "skipped" or before.state == "open":
            expected[key] = Decision(action, f"ä {step}" if action == "confirmed" else before.text)
        if rng.random() < 0.1:
            desk = open_desk()
        assert {key: desk.decision(key) for key in expected} == expected
    confirmed = sorted(text for state, text in expected.values() if state == "confirmed")
    assert sorted(texts(tmp_path / "out")) == confirmed  # as `train` reads them
    assert {card["key"] for card in offered(desk)} == {k for k in expected if expected[k] == OPEN}


def test_tabs_get_different_lines_and_notice_each_other(open_desk, tmp_path):
    desk = open_desk()
    key = desk.offer("a", [])["key"]
    assert key not in [card["key"] for card in offered(desk, "b")]
    first = desk.decide(key, Decision("confirmed", "first"), OPEN)
    for wanted in Decision("confirmed", "second"), Decision("rejected"):
        with pytest.raises(Conflict):
            desk.decide(key, wanted, OPEN)
    assert desk.decide(key, Decision("skipped"), OPEN) == first
    assert desk.decide(key, first, OPEN) == first
    (file,) = (tmp_path / "out").glob("*/*.gt.txt")
    file.write_bytes(b"\xef\xbb\xbfin an editor\r\n")
    with pytest.raises(Conflict):
        desk.decide(key, Decision("confirmed", "third"), first)
    assert desk.card(key)["pieces"] == [("in an editor", False)]


def test_a_folder_has_one_server(open_desk, lines, tmp_path):
    desk = open_desk()
    with pytest.raises(LstmcoreError, match="another `lstmcore transcribe`"):
        type(desk)([lines], tmp_path / "out", desk._settings, 1)


def test_moved_sources_and_a_lost_cache_lose_nothing(open_desk, lines, tmp_path):
    desk = open_desk()
    key = desk.offer("a", [])["key"]
    desk.decide(key, Decision("confirmed", "done"), OPEN)
    shutil.rmtree(tmp_path / "out" / ".transcribe" / "cache")
    for image in lines.iterdir():
        image.rename(image.with_name(f"<new> & {image.name}"))
    desk = open_desk(lines.rename(tmp_path / "moved"))
    assert (desk.history(), len(offered(desk))) == ([key], 11)
    desk.decide(key, Decision("confirmed", "again"), Decision("confirmed", "done"))
    assert saved_texts(tmp_path / "out") == ["again"]


def test_skipped_lines_come_back_on_request(open_desk):
    desk = open_desk()
    for card in offered(desk):
        desk.decide(card["key"], Decision("skipped"), OPEN)
    assert (offered(desk), desk.status()["skipped"]) == ([], 12)
    desk.reopen_skipped()
    assert len(offered(desk)) == 12


def test_each_line_is_offered_once_and_bad_files_are_named(open_desk, lines):
    shutil.copy(lines / "0000.png", lines / "copy.png")
    Image.open(lines / "0001.png").convert("1").save(lines / "0001.bin.png")
    Image.new("L", (200, 30), 255).save(lines / "blank.png")
    (lines / "0002.gt.txt").write_text("transcribed")
    (lines / "broken.jpg").write_text("no image")
    (lines / "broken.pdf").write_text("no PDF")
    desk = open_desk(output=lines / "out")
    desk.decide(desk.offer("a", [])["key"], Decision("confirmed", "1"), OPEN)
    desk = open_desk(output=lines / "out")
    assert desk.status()["found"] == 11
    assert sorted(problem.split(":")[0] for problem in desk.status()["problems"]) == [
        str(lines / "broken.jpg"),
        str(lines / "broken.pdf"),
    ]


def test_a_run_gets_a_copy_without_half_written_pairs(open_desk, tmp_path):
    desk = open_desk()
    for card in offered(desk)[:3]:
        desk.decide(card["key"], Decision("confirmed", "1"), OPEN)
    with pytest.raises(LstmcoreError, match="Confirm 7 more lines"):
        desk.retrain()
    next((tmp_path / "out").glob("*/*.gt.txt")).unlink()
    Pairs(tmp_path / "out").copy_to(tmp_path / "copy")
    assert texts(tmp_path / "copy") == ["1", "1"]


def test_a_line_that_cannot_be_written_is_not_called_saved(open_desk, tmp_path):
    desk = open_desk()
    for role in "training", "validation":
        (tmp_path / "out" / role).touch()
    key = desk.offer("a", [])["key"]
    with pytest.raises(LstmcoreError, match="cannot be written"):
        desk.decide(key, Decision("confirmed", "1"), OPEN)
    assert desk.decision(key) == OPEN


def test_pages_are_cut_only_as_they_are_needed(tesseract, lines, tmp_path, monkeypatch, open_desk):
    monkeypatch.setattr(supply, "LINES_AHEAD", 1)
    monkeypatch.setattr(supply.Supply, "is_exhausted", property(lambda self: bool(self.drafts())))
    truth = write_scans(tmp_path / "scans")
    desk = open_desk(tmp_path / "scans")
    assert desk.status()["pages"] == [1, 3]
    card = desk.offer("a", [])
    row = STORY.index(truth[card["label"]]) % 8
    assert card["box"][1] < (80 + 50 * row + 18) / 560 < card["box"][3] < card["box"][1] + 0.1
    assert desk.page(card["page"]).startswith(b"\xff\xd8")


def test_only_pages_need_tesseract(open_desk, tmp_path, monkeypatch):
    monkeypatch.setattr(installed, "version", lambda: None)
    assert len(offered(open_desk())) == 12
    write_scans(tmp_path / "scans")
    with pytest.raises(LstmcoreError, match="Whole pages need Tesseract"):
        open_desk(tmp_path / "scans")


def test_tesseract_drafts_the_first_lines_while_kernels_compile(
    tesseract, stock_model, tmp_path, monkeypatch
):
    compiled = threading.Event()
    monkeypatch.setattr(supply, "SECONDS_TO_LOAD_KERNELS", 0)
    monkeypatch.setattr(
        Drafter, "read", lambda _, images: compiled.wait() and [Draft()] * len(images)
    )
    lines = write_lines(tmp_path / "lines", ["The first line"], size=30)
    settings = load_settings(overrides={"start_model": str(stock_model("eng"))})
    with ScanDesk([lines], tmp_path / "out", settings, 1) as desk:
        for _ in range(6000):
            if card := desk.offer("a", []):
                break
            time.sleep(0.01)
        compiled.set()
    assert card["pieces"] == [("The first line", False)]
