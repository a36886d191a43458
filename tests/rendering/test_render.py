import random
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import features

from lstmcore.cli.render import command
from lstmcore.config.loading import load_settings
from lstmcore.config.render import RenderSettings
from lstmcore.errors import LstmcoreError
from lstmcore.metrics import total_errors
from lstmcore.rendering.fonts import Font, bundled_font, draw_text
from lstmcore.rendering.job import render_lines
from lstmcore.rendering.patterns import Pattern
from lstmcore.rendering.texts import wrap, write_script
from tests.samples import pairs

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "data" / "sample.txt"
SANS, SERIF = bundled_font(), bundled_font("DejaVuSerif")
needs_shaping = pytest.mark.skipif(not features.check("raqm"), reason="FriBiDi is not installed")


def text_file(folder, content):
    (folder / "text.txt").write_text(content, "utf-8")
    return folder / "text.txt"


def error_rate(tesseract, model, folder):
    images, truths = pairs(folder)
    return total_errors(truths, tesseract(model, images, psm=7)).cer


@pytest.mark.parametrize("degradation", [0, 1, 2])
def test_stock_tesseract_reads_the_lines(tmp_path, tesseract, stock_model, degradation):
    settings = RenderSettings(text=[SAMPLE], fonts=[SANS, SERIF], lines=10, degradation=degradation)
    render_lines(settings, 0, tmp_path)
    assert error_rate(tesseract, stock_model("eng"), tmp_path) < 2


@needs_shaping
def test_arabic_letters_join_and_run_from_the_right():
    joined = np.asarray(draw_text("ببببا", SANS, 40)) > 128
    inked = np.flatnonzero(joined.any(axis=0))
    assert np.all(np.diff(inked) == 1)
    # The last letter is the only tall one.
    assert np.flatnonzero(joined[:8].any(axis=0)).max() < joined.shape[1] / 4


def test_without_shaping_arabic_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "check", lambda feature: False)
    with pytest.raises(LstmcoreError, match="FriBiDi"):
        render_lines(RenderSettings(text=[text_file(tmp_path, "باب")]), 0, tmp_path / "out")


@pytest.mark.slow
def test_the_files_do_not_depend_on_the_cores(tmp_path):
    def files(name, seed, cores):
        settings = RenderSettings(patterns=["#{50}"], lines=200, size=12)
        render_lines(settings, seed, tmp_path / name, cores)
        return {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}

    assert files("one", 5, 1) == files("two", 5, 2) != files("other", 6, 1)


def test_missing_glyphs_are_reported_and_never_drawn(tmp_path, caplog):
    text = text_file(tmp_path, "plain\nsnow ☃\n한 1\n")
    script = render_lines(RenderSettings(text=[text], fonts=[SANS, SERIF]), 0, tmp_path / "out")
    assert sorted(script.lines) == [("plain", SANS), ("plain", SERIF), ("snow ☃", SANS)]
    assert script.missing == {SANS: {"한": 1}, SERIF: {"☃": 1, "한": 1}} and script.skipped == 1
    assert "U+D55C" in caplog.text
    with pytest.raises(LstmcoreError, match="no font can draw"):
        render_lines(RenderSettings(patterns=["한#"]), 0, tmp_path / "none")


def test_the_command_takes_several_fonts_and_keeps_what_is_there(tmp_path):
    arguments = [text_file(tmp_path, "\ufeffone\r\n\r\ntwo\xad"), "--font", SANS, SERIF]
    arguments = [*map(str, arguments), "--output", str(tmp_path / "out"), "--seed", "0"]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    assert "not empty" in str(CliRunner().invoke(command, arguments).exception)
    assert sorted(pairs(tmp_path / "out")[1]) == ["one", "one", "two", "two"]


def test_a_file_that_is_no_font_is_named(tmp_path):
    for content in (b"", b"not a font at all", SANS.read_bytes()[:3000]):
        (tmp_path / "x.ttf").write_bytes(content)
        with pytest.raises(LstmcoreError, match="not a usable font"):
            Font(tmp_path / "x.ttf")


@pytest.mark.parametrize(
    ("pattern", "expression"),
    [
        ("#{5},#{3} m³", r"\d{5},\d{3} m³"),
        (r"-?\d{1,3}.[05]", r"-?\d{1,3}\.[05]"),
        (r"\#[A-CX\d-]{2}\?", r"#[A-CX\d-]{2}\?"),
    ],
)
def test_patterns(pattern, expression):
    rng = random.Random(0)
    samples = {Pattern(pattern).sample(rng) for _ in range(100)}
    assert len(samples) > 50 and all(re.fullmatch(expression, sample) for sample in samples)


@pytest.mark.parametrize("pattern", ["", "#{3", "[9-0]", "#{5,2}", "#{999}", "#?", "[a", "?"])
def test_faulty_patterns(pattern):
    with pytest.raises(LstmcoreError, match="is faulty"):
        Pattern(pattern)


def test_wrapping_loses_nothing_and_keeps_marks_on_their_letters():
    rng = random.Random(0)
    for _ in range(200):
        text = " ".join("".join(rng.choices(["a", "q\u0308", " "], [9, 5, 2], k=60)).split())
        width = rng.randint(2, 20)
        rows = list(wrap(text, width))
        assert "".join(rows).replace(" ", "") == text.replace(" ", "")
        assert all(0 < len(row) <= width and row[0] != "\u0308" for row in rows)


def test_the_demo_has_few_repeated_lines(monkeypatch):
    monkeypatch.chdir(ROOT)
    settings = load_settings([Path("config/demo.yaml")]).render
    script = write_script(settings, [Font(SANS)], 0)
    assert len(script.lines) == settings.lines and not script.missing
    assert len(set(script.lines)) > 0.9 * settings.lines
