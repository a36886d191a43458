"""The real command in a real browser."""

import json
import subprocess
import sys

import pytest
from PIL import Image, features

from lstmcore.corpus.store import Corpus
from lstmcore.metrics import count_errors, total_errors
from tests.samples import line_image, pairs, rendered_lines, write_lines
from tests.transcribe.browser import (
    CHROMIUM,
    STORY,
    Tab,
    chromium,
    saved_texts,
    serving,
    write_scans,
)
from tests.transcribe.conftest import TOY
from tests.workflow.runs import CONFIG

pytestmark = pytest.mark.slow

SCRIPT = "<script>document.title='x'</script><img src=x onerror=alert(1)> &amp; {{7*7}}"


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_tab(browser):
    tabs = []

    def opened(served):
        tabs.append(Tab(browser, served.address))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.page.close()
        assert tab.faults == []


def test_from_scans_through_a_kill_to_a_better_model(open_tab, stock_model, tesseract, tmp_path):
    truth, out = write_scans(tmp_path / "scans"), tmp_path / "out"
    command = tmp_path / "scans", "--model", stock_model("eng"), "--output", out
    command += "--cores", 1, "--set", "train.epochs=40"
    done = []

    def correct(tab, count):
        for _ in range(count):
            assert "ſ" not in tab.text  # The start model does not know it.
            done.append(truth[tab.label])
            tab.confirm(done[-1])

    with serving(*command) as served:
        tab = open_tab(served)
        assert tab.page.is_disabled("#retrain")
        correct(tab, 5)
        begun = tab.label
        with tab.page.expect_response("**/unfinished?*"):
            tab.page.fill("#text", "half typed")
        served.kill()
        tab.page.keyboard.press("Enter")
        assert "not saved" in tab.page.wait_for_selector("#error:visible").inner_text()
        assert (tab.label, tab.text) == (begun, "half typed")
    assert saved_texts(out) == sorted(done)

    with serving(*command) as served:
        tab = open_tab(served)
        assert (tab.label, tab.text) == (begun, "half typed")
        tab.press("ArrowUp")
        assert tab.text == done[-1]
        assert tab.page.is_visible("#box")
        tab.press("Escape")
        correct(tab, 13)
        assert len(set(done)) == 18
        tab.page.click("#retrain")
        tab.page.wait_for_selector("#step:has-text('Training')")
        correct(tab, 1)  # This must not disturb the run.
        tab.page.wait_for_selector("#result:visible, #failure:visible")
        assert tab.page.text_content("#failure") == ""
        tab.press("ArrowDown")
        assert "ſ" in tab.text
        with tab.page.expect_popup() as report:
            tab.page.click("#report")
        report.value.wait_for_selector("#suspects")
    assert saved_texts(out) == sorted(done)
    with serving(*command) as served:
        assert "ſ" in open_tab(served).text

    def cer(model):
        unseen = [text for text in STORY if text not in done]
        images, texts = pairs(write_lines(tmp_path / "unseen", unseen, size=30, degradation=0))
        return total_errors(texts, tesseract(model, images)).cer

    assert cer(out / "results/model/model.traineddata") < cer(stock_model("eng")) / 2


def test_keys_palette_markup_and_two_tabs(open_tab, lines, tmp_path):
    out = tmp_path / "out"
    with serving(lines, "--model", TOY, "--output", out) as served:
        first = open_tab(served)
        label = first.label
        first.page.fill("#text", "")
        first.page.keyboard.press("Enter")
        assert "empty" in first.page.wait_for_selector("#error:visible").inner_text()
        first.confirm(SCRIPT)
        assert SCRIPT in first.page.inner_text("#recent")
        first.press("ArrowDown")
        first.press("Alt+x")
        assert saved_texts(out) == [SCRIPT]

        second = open_tab(served)
        assert second.label != first.label
        for tab in first, second:
            for state in "not a line", "skipped", "confirmed":
                tab.press("ArrowUp")
                assert tab.page.inner_text("#state") == state
            assert (tab.label, tab.text) == (label, SCRIPT)
            assert tab.page.title() != "x"
            assert tab.page.locator("main script, main img[src=x]").count() == 0
        first.page.click("#edit-palette")
        first.page.fill("#palette-text", "ꝛ U+017F")
        first.page.keyboard.press("Enter")
        first.page.wait_for_selector("#palette-editor", state="hidden")
        first.page.wait_for_selector("#palette button:nth-child(2):has-text('ſ'):last-child")
        first.page.fill("#text", "i")
        first.page.keyboard.press("Alt+2")
        first.page.keyboard.type("t")
        first.press("Enter")
        assert saved_texts(out) == ["iſt"]

        second.page.fill("#text", "mine")
        second.page.keyboard.press("Enter")
        assert "iſt" in second.page.wait_for_selector("#conflict:visible").inner_text()
        assert saved_texts(out) == ["iſt"]
        second.page.click("#keep-mine")
        second.page.wait_for_selector("#conflict", state="hidden")
        assert saved_texts(out) == ["mine"]

        # Marks stay with their characters, and go when those are typed over.
        second.page.evaluate("editor.show(editor.image, [['a', 0], ['𝔟', 1], ['c', 0], ['d', 1]])")
        for key in "Home", "x", "Tab", "y":
            second.page.keyboard.press(key)
        assert second.text == "xaycd"
        assert second.page.locator("#backdrop mark").all_inner_texts() == ["d"]


def test_a_line_that_runs_from_right_to_left(open_tab, stock_model, tmp_path):
    if not features.check("raqm"):
        pytest.skip("Pillow cannot shape Arabic without FriBiDi")
    words = "في المدينة من الكتاب"
    Image.fromarray(line_image(words, size=40, degradation=0)).save(image := tmp_path / "line.png")
    out = tmp_path / "new" / "out"
    with serving(image, "--model", stock_model("ara"), "--output", out) as served:
        tab = open_tab(served)
        assert count_errors(words, tab.text).cer < 20  # It is in reading order.
        field, picture = (tab.page.locator(one).bounding_box() for one in ("#text", "#strip img"))
        assert field["x"] + field["width"] - picture["x"] - picture["width"] < 20
        tab.page.fill("#text", words)
        tab.page.mouse.click(field["x"] + field["width"] - 5, field["y"] + field["height"] / 2)
        tab.page.keyboard.type("AB ")  # The right edge is the start, and stays it.
        tab.page.mouse.click(field["x"] + 5, field["y"] + field["height"] / 2)
        tab.page.keyboard.type(" 12.")
        assert tab.page.get_attribute("#field", "dir") == "rtl"
        tab.press("Enter")
        assert tab.page.is_visible("#finished")
    assert saved_texts(out) == [f"AB {words} 12."]


def test_suspects_are_corrected_and_the_run_applies_that(open_tab, tmp_path):
    source, run = rendered_lines(tmp_path / "my lines", 100), tmp_path / "tiny"
    wrong = {source / "0003.gt.txt": "99999999", source / "0007.gt.txt": "=1+1=2222"}
    right = {file: file.read_text().strip() for file in wrong}
    for file, text in wrong.items():
        file.write_text(text)
    (tmp_path / "tiny.yaml").write_text(CONFIG)
    train = [sys.executable, "-m", "lstmcore", "train", source, "--config", tmp_path / "tiny.yaml"]
    train += ["--output", tmp_path, "--cores", "1"]
    subprocess.run(train, check=True, capture_output=True)
    assert f"lstmcore transcribe {run}" in (run / "report.html").read_text()

    mended, dropped = map(str, wrong)
    with serving(run, "--cores", 1) as served:
        tab, waiting = open_tab(served), {mended, dropped}
        while waiting:
            assert tab.page.is_visible("#line")
            waiting.discard(label := tab.label)
            if label == mended:
                assert tab.text == "99999999"
                tab.page.keyboard.press("Alt+m")
                assert tab.text == tab.page.inner_text("#reading")
                tab.confirm(right[source / "0003.gt.txt"])
            else:
                tab.press("Alt+x" if label == dropped else "Enter")
        tab.page.wait_for_selector("#retrain:enabled")
        tab.page.click("#retrain")
        tab.page.wait_for_selector("#advice:has-text('new model'), #failure:visible")
        assert tab.page.text_content("#failure") == ""

    assert {file: file.read_text() for file in wrong} == wrong
    with Corpus(run / "work/load/corpus.h5") as corpus:
        texts = dict(zip(corpus.names, corpus.texts, strict=True))
    assert (texts[mended], dropped in texts) == (right[source / "0003.gt.txt"], False)
    assert json.loads((run / "metrics.json").read_text())["lines"]["rejected"] == 1
    again = subprocess.run(train, check=True, capture_output=True, text=True)
    assert "Nothing to be done" in again.stderr  # So the plain command counts the table too.
