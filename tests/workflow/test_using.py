"""The delivered model in stock Tesseract: from the run's folder, and installed."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner

from lstmcore.cli.main import main
from lstmcore.runfolder.ledger import LEDGER
from lstmcore.tessformat import installed
from tests.samples import page_of, pairs
from tests.workflow.runs import MODELS

pytestmark = pytest.mark.slow


@pytest.fixture
def page(reference, tesseract, tmp_path):
    page_of(pairs(reference.lines)[0][:12]).save(tmp_path / "page.png", dpi=(150, 150))
    return tmp_path / "page.png"


@pytest.fixture
def tessdata(stock_model, tmp_path, monkeypatch):
    """The folder of an installed Tesseract that has English."""
    (tmp_path / "tessdata").mkdir()
    shutil.copy(stock_model("eng"), tmp_path / "tessdata")
    monkeypatch.setattr(installed, "tessdata_folder", lambda: tmp_path / "tessdata")
    return tmp_path / "tessdata"


def read(page, *options, **environment):
    command = ["tesseract", page, page.with_name("out"), *options]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0
    assert not {"Error", "Failed", "Can't"} & set(done.stderr.split()), done.stderr


def install(*arguments):
    return CliRunner().invoke(main, ["install", *map(str, arguments)])


@pytest.mark.parametrize(
    ("options", "suffix", "sign"),
    [
        ("-l tiny hocr", "hocr", b"ocr_page"),
        ("-l tiny tsv", "tsv", b"page_num"),
        ("-l tiny alto", "xml", b"<alto"),
        ("-l tiny_fast pdf", "pdf", b"GlyphLessFont"),
        ("-l tiny+eng", "txt", b"\n"),
        ("-l tiny --psm 1", "txt", b"\n"),
    ],
)
def test_the_usual_options_work_from_the_runs_folder(reference, page, options, suffix, sign):
    read(page, "--tessdata-dir", reference.folder, *options.split())
    assert sign in page.with_name(f"out.{suffix}").read_bytes()


def test_a_run_is_installed_with_both_models(reference, tessdata, page):
    for _ in range(2):
        assert install(reference.folder).exit_code == 0
    assert [(tessdata / name).read_bytes() for name in MODELS] == reference.models()
    read(page, "-l", "tiny_fast+eng", TESSDATA_PREFIX=str(tessdata))


def test_a_language_is_replaced_only_when_asked_and_is_kept(reference, tessdata):
    english, given = (tessdata / "eng.traineddata").read_bytes(), reference.folder / MODELS[0]
    assert "another model of this name" in install(given, "--name", "eng").stderr
    assert [path.read_bytes() for path in tessdata.iterdir()] == [english]
    assert install(given, "--name", "eng", "--replace").exit_code == 0
    assert [path.read_bytes() for path in sorted(tessdata.iterdir())] == [
        given.read_bytes(),
        english,
    ]


def test_without_access_the_user_gets_a_folder_of_their_own(reference, tessdata, page, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    monkeypatch.setenv("XDG_DATA_HOME", str(page.parent / "data"))
    own = page.parent / "data" / "tessdata"
    assert f"export TESSDATA_PREFIX={own}" in install(reference.folder).stdout
    read(page, "-l", "tiny+eng", "hocr", TESSDATA_PREFIX=str(own))
    assert len(list(tessdata.iterdir())) == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("logs", "no run has finished"),
        ("metrics.json", "not a Tesseract model"),
        ("tiny.traineddata --name ../x", "name cannot be"),
    ],
)
def test_what_cannot_be_installed_is_refused(reference, tmp_path, given, message):
    name, *options = given.split()
    assert message in install(reference.folder / name, *options, "--to", tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_a_model_may_have_the_name_of_a_linked_language(reference, stock_model, tmp_path):
    stock_model("eng")
    shutil.copytree(reference.folder / "work", tmp_path / "results/eng/work")
    (tmp_path / "results/eng" / LEDGER).write_text("{}")
    replace(reference, home=tmp_path).train("--name", "eng")
    assert (tmp_path / "results/eng/eng.traineddata").read_bytes() == reference.models()[0]
