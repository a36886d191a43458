import json
import shutil

import pytest

from lstmcore.evaluation.dictionary import GridPoint, GridSearch
from lstmcore.metrics import ErrorCounts
from tests.recognition.conftest import TEXTS


@pytest.fixture
def flawed(folder, tmp_path):
    """The lines with one wrong letter in a transcription, and one more line with a broken image."""
    copy = shutil.copytree(folder, tmp_path / "flawed")
    (copy / "0001.gt.txt").write_text("Sleepy chill")
    (copy / "broken.gt.txt").write_text("text")
    (copy / "broken.png").write_text("no image")
    return copy


def test_one_line_per_image_in_the_order_given(run, images, tmp_path):
    (tmp_path / "list").write_text(f"{images[0]}\r\n\r\n{images[3]}\r\n", "utf-8-sig")
    result = run("recognize", images[2], images[1], "--list", tmp_path / "list", "--no-dict")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [TEXTS[2], TEXTS[1], TEXTS[0], TEXTS[3]]


def test_unreadable_images_shift_no_line(run, images, flawed):
    result = run("recognize", "absent.png", images[0], flawed / "broken.png", flawed, images[1])
    assert result.exit_code == 1
    assert result.stdout.splitlines() == ["", TEXTS[0], "", "", TEXTS[1]]
    for part in ("absent.png: cannot be read", "broken.png: the file is not an image", "3 of 5"):
        assert part in result.stderr


def test_confidences_on_request(run, images):
    confidence, text = run("recognize", images[0], "--confidences").stdout.rstrip().split("\t")
    lines = run("recognize", images[0], "absent.png", "--json").stdout.splitlines()
    read, failed = map(json.loads, lines)
    assert text == read["text"] == " ".join(word["text"] for word in read["words"]) == TEXTS[0]
    assert 90 < read["confidence"] == pytest.approx(float(confidence), abs=0.06)
    assert failed.keys() == {"image", "error"}


def test_recognize_needs_an_image(run):
    result = run("recognize")
    assert result.exit_code == 2
    assert "at least one image" in result.stderr


def test_evaluate_prints_rates_and_names_rejected_lines(run, flawed):
    result = run("evaluate", flawed)
    assert result.stdout.startswith(f"Character error rate (CER): {100 / len(''.join(TEXTS)):.3f}%")
    assert "4 scored, 3 of them without an error; 1 rejected" in result.stdout
    assert "broken.png" in result.stderr


def test_evaluate_gives_json_and_a_report(run, flawed, tmp_path):
    result = run("evaluate", flawed, "--json", "--report", tmp_path / "report.html")
    found = json.loads(result.stdout)
    assert (found["lines"], found["rejected"], found["wer"]) == (4, 1, pytest.approx(100 / 17))
    assert (found["bcer"], found["bwer"]) == pytest.approx((100 * 2 / 12 / 4, 100 / 2 / 4))
    assert "0001.gt.txt" in (tmp_path / "report.html").read_text("utf-8")


def test_evaluate_without_a_usable_line_is_an_error(run, flawed):
    result = run("evaluate", flawed / "broken.gt.txt")
    assert result.exit_code == 1
    assert "no usable line" in result.stderr


def test_a_verdict_that_the_words_decide_gives_the_word_errors():
    stock = GridPoint(2.25, 0, ErrorCounts(2, 100, 1, 20))
    verdict = GridSearch(ErrorCounts(2, 100, 2, 20), stock, (stock,)).verdict()
    assert "help" in verdict
    assert "WER is 5.00% with them and 10.00% without" in verdict


def test_grid_search_gives_a_table_and_a_verdict(run, folder):
    printed = run("evaluate", folder, "--grid-search").stdout
    assert "The dictionaries make no difference" in printed
    assert "\n2.25 " in printed
    found = json.loads(run("evaluate", folder, "--ratio", 1, "--offset", -1, "--json").stdout)
    points = [(point["ratio"], point["offset"]) for point in found["grid_search"]["points"]]
    assert points == [(1, -0.085), (1, -1), (2.25, -0.085), (2.25, -1)]
    assert "must be above 0" in run("evaluate", folder, "--ratio", "nan").stderr
