"""`align`, `check`, `evaluate --pages` and `train` on drawn pages, with the real Tesseract."""

import json
import shutil
import sys

import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps, features

from benchmarks.scoring import score_pages
from lstmcore.cli.main import main
from lstmcore.config.loading import load_settings
from lstmcore.engine.workers import Workers
from lstmcore.pages import cache
from lstmcore.pages.aligning import align_pages
from lstmcore.pages.scoring import count_edits
from lstmcore.pages.texts import pages_of_run
from lstmcore.rendering.fonts import bundled_font, draw_text
from lstmcore.tessformat import installed
from tests.pages.drawing import LINES, PROSE, SAMPLE, draw_page, flowing, typeset, write_page
from tests.workflow.runs import CHECKOUT, assert_plain, run

TURNED_REGION = CHECKOUT / "tests" / "corpus" / "inputs" / "turned-region"
PRINTED = typeset(PROSE)
FIRST, SECOND = PRINTED[:8], PRINTED[8:16]


@pytest.fixture(autouse=True)
def english(stock_model):
    return stock_model("eng")


def command(*words, status=0):
    done = CliRunner().invoke(main, [*map(str, words), "--cores", "1"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def cut(source, *options):
    output = source.parent / "cut"
    command("align", source, "--output", output, *options)
    return [file.read_text("utf-8").strip() for file in sorted(output.glob("lines/*.gt.txt"))]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pages").mkdir()
    return tmp_path / "pages"


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
@pytest.mark.slow
def test_a_book_in_one_file_becomes_pairs(folder, name):
    pages = [draw_page(lines) for lines in (FIRST, LINES, SECOND)]
    pages[0].save(folder / name, save_all=True, append_images=pages[1:], resolution=200)
    (folder / "book.txt").write_text(flowing(PRINTED))
    assert cut(folder, "--model", "eng") == FIRST + SECOND
    output = folder.parent / "cut"
    assert len([*output.glob("unaligned/book-0002_*.png")]) == len(LINES)
    assert f"{name}#page=2&xywh=" in (output / "unaligned.tsv").read_text("utf-8")
    assert json.loads(command("evaluate", "eng", output / "lines", "--json").stdout)["cer"] < 2
    counts = json.loads(command("check", folder, "--start-model", "eng", "--json").stdout)
    assert (counts["usable"], counts["rejected_by_kind"]) == (16, {"not aligned": len(LINES)})


@pytest.mark.slow
def test_two_columns_with_an_installed_model(folder):
    draw_page(FIRST, SECOND).save(folder / "1.png")
    (folder / "1.txt").write_text(flowing(FIRST + SECOND))
    assert cut(folder) == FIRST + SECOND


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow cannot shape Arabic")
def test_a_page_that_reads_from_right_to_left(folder, stock_model):
    stock_model("ara")
    lines = [
        "غادرت السفينة الميناء في الصباح الباكر",
        "ولم ينم أحد من الركاب في تلك الليلة لأن",
        "الريح كانت تهز جميع نوافذ الفندق القديم",
        "ثم نزل القبطان ليقول إن الوصول قريب",
    ]
    page = Image.new("L", (1000, 500))
    for row, line in enumerate(lines):
        ink = draw_text(line, bundled_font(), 40)
        page.paste(ink, (920 - ink.width, 80 + 80 * row))
    ImageOps.invert(page).save(folder / "1.png")
    (folder / "1.txt").write_text(" ".join(lines), "utf-8")
    assert cut(folder) == lines


@pytest.mark.slow
def test_faulty_files_are_named_and_the_other_pages_are_used(folder):
    for name in "abc":
        write_page(folder / f"{name}.png", FIRST)
    (folder / "b.txt").write_text(flowing(FIRST), "utf-16")
    (folder / "c.png").write_bytes((folder / "c.png").read_bytes()[:900])
    counts = json.loads(command("check", folder, "--json", status=1).stdout)
    assert counts["usable"] == len(FIRST)
    assert counts["rejected_by_kind"] == {"not UTF-8": 1, "unreadable file": 1}


@pytest.mark.parametrize("words", [["check"], ["evaluate", "--pages", "eng"]])
def test_the_routes_for_pages_say_that_they_need_tesseract(monkeypatch, words):
    monkeypatch.setattr(installed, "version", lambda: None)
    assert "Whole pages need Tesseract" in command(*words, SAMPLE / "test", status=1).output


@pytest.mark.parametrize("in_one_file", [False, True])
def test_a_rerun_repeats_only_the_pages_that_changed(folder, monkeypatch, in_one_file):
    analysed, find = [], cache.find_layouts
    monkeypatch.setattr(cache, "find_layouts", lambda *page: analysed.append(page) or find(*page))
    (folder / "book.txt").write_text(flowing(PRINTED))
    settings = load_settings(overrides={"ground_truth": [folder], "start_model": "eng"})

    def align(second):
        pages = draw_page(FIRST), draw_page(second)
        if in_one_file:
            pages[0].save(folder / "book.tif", save_all=True, append_images=pages[1:])
        for number, page in enumerate(() if in_one_file else pages):
            page.save(folder / f"{number}.png")
        with Workers(2) as workers:
            found = align_pages(pages_of_run(settings), settings, folder.parent / "cache", workers)
        assert [line.text for page in found.pages for line in page.lines] == FIRST + second
        return len(analysed)

    assert [align(SECOND), align(SECOND), align(PRINTED[20:28])] == [2, 2, 3]
    assert len([*folder.parent.glob("cache/*")]) == 2


def test_edits_are_split_into_three_kinds_in_any_order():
    counts = count_edits(["first line", "second line", "lost"], ["secand line", "first lime"])
    assert (counts["edits_within_lines"], counts["edits_of_missed_lines"]) == (2, 4)
    counts = count_edits(["a line", "12"], ["~~ ;; ~~", "a line"])
    assert (counts["edits"], counts["edits_of_missed_lines"], counts["missed_lines"]) == (8, 2, 1)
    assert (counts["edits_of_spurious_lines"], counts["spurious_lines"]) == (6, 1)


@pytest.mark.parametrize("form", ["lines", "flowing", "book"])
def test_pages_are_scored_alike_in_each_form_of_text(folder, form):
    truth = [*FIRST[:2], *FIRST[2:3], "Lost entirely.", *FIRST[3:]]
    text = {"lines": "\n".join(truth), "flowing": flowing(truth)}.get(form)
    write_page(folder / "1.png", FIRST, text)
    if form == "book":
        (folder / "1.txt").rename(folder / "book.txt")
        (folder / "book.txt").write_text(flowing(truth + PRINTED[8:]))
        Image.new("L", (900, 900), 255).save(folder / "blank.png")
    scores = json.loads(command("evaluate", "eng", folder, "--pages", "--psm", 3, "--json").stdout)
    assert (scores["pages"], scores["lines"], scores["missed_lines"]) == (1, 9, 1)
    assert scores["characters"] == sum(map(len, truth))
    assert scores["cer"] == pytest.approx(100 * len("Lost entirely.") / scores["characters"], abs=1)


def test_the_mode_that_ignores_columns_is_not_recommended(folder):
    draw_page(FIRST, SECOND).save(folder / "1.png")
    (folder / "1.txt").write_text("\n".join(FIRST + SECOND))
    printed = command("evaluate", "eng", folder, "--pages", "--psm", 6, "--psm", 3).stdout
    assert "best with --psm 3, its default" in printed
    assert (
        "only without"
        in command("evaluate", "eng", folder, "--pages", "--no-dict", status=2).output
    )


@pytest.mark.slow
@pytest.mark.parametrize("real", [False, True])
def test_the_score_of_pages_is_the_scorers(real, english, folder, request):
    source = request.getfixturevalue("public_data") / "alto" if real else TURNED_REGION
    for file in sorted(source.iterdir())[:2]:
        shutil.copy(file, folder)
    layout = next(folder.glob("*.xml"))
    layout.write_bytes(layout.read_bytes().replace(b"<Unicode>", b"<Unicode>unread ", 3))
    expected = score_pages(english, folder)
    assert expected > 0
    scores = json.loads(command("evaluate", "eng", folder, "--pages", "--psm", 3, "--json").stdout)
    assert scores["cer"] == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_lines_without_a_text_are_gathered_if_they_are_many(tmp_path):
    shutil.copytree(SAMPLE / "train", tmp_path / "pages")
    write_page(tmp_path / "pages" / "other.png", PRINTED[40:64], flowing(LINES))
    train = [sys.executable, "-m", "lstmcore", "train", "pages", "--start-model", "eng"]
    printed = run([*train, "--set", "pages.realign=false", "--", "--until", "gather"], tmp_path)
    assert "25 lines without text" in printed.stderr
    assert "short training" not in printed.stderr


@pytest.mark.slow
def test_a_run_goes_from_pages_to_a_model_and_page_scores(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "my pages")
    train = [sys.executable, "-m", "lstmcore", "train", "my pages/train", "--epochs", "1"]
    train += ["--test-data", "my pages/test", "--cores", "1"]
    printed = run(train, tmp_path)
    assert printed.stderr.count("18 of the 19 lines on 2 pages") == 1
    assert_plain(printed.stderr + printed.stdout)
    assert "CER on 1 whole test page, where Tesseract also" in printed.stdout
    folder = tmp_path / "results" / "model"
    metrics = json.loads((folder / "metrics.json").read_text())
    assert (metrics["lines"]["usable"], metrics["lines"]["test"]) == (18, 6)
    assert metrics["start_model"]
    assert metrics["pages"]["test"]["cer"] < 5
    assert "Whole pages in Tesseract" in (folder / "report.html").read_text("utf-8")
    stages = {file.read_bytes() for file in folder.glob("work/run/train-[1-5]/stage.h5")}
    assert len(stages) == 1  # The one line without a text is too little for rounds of teaching.
    assert "Nothing to be done" in run(train, tmp_path).stderr
    would = run([*train, "--seed", "1", "--", "--dry-run"], tmp_path).stdout
    assert "rule load:" in would
    assert "align:" not in would
