"""Steps as the rules call them, and what `lstmcore train` hands to Snakemake."""

import json
import os
import shutil
import signal
import subprocess
import sys
from operator import attrgetter

import pytest
from click.testing import CliRunner

from lstmcore.cli.main import main
from lstmcore.config.loading import MAX_FILE_BYTES
from lstmcore.config.settings import Settings
from lstmcore.progress import log_to
from lstmcore.report import page as report
from lstmcore.runfolder.locking import try_lock
from lstmcore.runfolder.step_settings import read_step_settings
from lstmcore.workflow.launching import _arguments
from tests.workflow.runs import wait_until


@pytest.fixture
def step(tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(main, ["steps", *map(str, words), "--log", "step.log"])

    monkeypatch.chdir(tmp_path)
    yield run
    log_to()


def work_file(project, pattern):
    return next(project.folder.glob(f"work/{pattern}"))


@pytest.mark.slow
def test_more_sources_than_fit_in_a_config_file(fresh):
    deep = fresh.home.joinpath(*["d" * 200] * 14)
    shutil.copytree(fresh.lines, deep)
    sources = sorted(deep.glob("*.gt.txt"))
    assert len("".join(map(str, sources))) > MAX_FILE_BYTES
    assert "Model: " in fresh.train(*sources, "--epochs", 1).stdout


@pytest.mark.parametrize("redirection", ["", ">&-"])
@pytest.mark.slow
def test_a_run_succeeds_though_nobody_reads_its_result(finished, redirection):
    shutil.rmtree(work_file(finished, "finish"))
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *finished.command()]
    done = subprocess.run(command, cwd=finished.home, stdout=writer)
    os.close(writer)
    assert done.returncode == 0
    assert work_file(finished, "finish/model.traineddata")


def test_a_fault_of_ours_reaches_the_log_file(step, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "read_evaluation", lambda path: 1 / 0)
    assert (
        step("report", "--evaluation", "e", "--report", "r.html", "--suspects", "s.tsv").exit_code
        == 1
    )
    assert "ZeroDivisionError" in (tmp_path / "step.log").read_text()


def test_a_config_file_cannot_hide_behind_frozen_settings(step, tmp_path):
    (tmp_path / "own.yaml").write_text("seed: 1")
    files = "--evaluation", "e", "--report", "r.html", "--suspects", "s.tsv"
    result = step("report", *files, "--frozen", "s.json", "--config", str(tmp_path / "own.yaml"))
    assert "--frozen holds every setting" in result.output


def test_a_lack_of_memory_is_explained(step, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "read_evaluation", lambda path: bytearray(1 << 62))
    assert (
        "not enough memory"
        in step("report", "--evaluation", "e", "--report", "r", "--suspects", "s").stderr
    )
    assert "Error: There is not enough memory" in (tmp_path / "step.log").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("initialise --corpus . --output s.h5", "this is a folder"),
        ("initialise --corpus c.h5 --output s.h5 --set folds=3 --fold -1", "no fold -1"),
        ("initialise --corpus c.h5 --output s.h5 --frozen lost.json", "cannot be read"),
        ("load --output c.h5 --frozen other.json", "not the settings of a step"),
    ],
)
def test_bad_input_is_explained_and_logged(step, tmp_path, words, message):
    (tmp_path / "other.json").write_text("{}")
    assert message in step(*words.split()).stderr
    assert message in (tmp_path / "step.log").read_text()


@pytest.mark.slow
def test_a_report_never_exists_without_its_table(step, reference, tmp_path):
    (tmp_path / "suspects.tsv").mkdir()
    evaluation = work_file(reference, "run/evaluate/evaluation.h5")
    assert (
        step(
            "report",
            "--evaluation",
            evaluation,
            "--report",
            "report.html",
            "--suspects",
            "suspects.tsv",
        ).exit_code
        == 1
    )
    assert not (tmp_path / "report.html").exists()


@pytest.mark.slow
def test_evaluation_follows_the_tesseract_of_the_host_that_started_the_run(
    step, reference, tmp_path
):
    told = json.loads(work_file(reference, "run/settings/evaluate.json").read_text())
    assert told["counted"]["tesseract"] == told["facts"]["tesseract"]
    names = {"corpus": "corpus.h5", "start": "start.h5", "best": "best.h5"}
    names |= {"model": "export/model.traineddata", "fast-model": "model_fast.traineddata"}
    names |= {"decisions": "decisions.json", "measured": "measured.traineddata"}
    inputs = [f"--{role}={work_file(reference, f'**/{name}')}" for role, name in names.items()]
    generators = []
    for told["facts"]["tesseract"] in ("5.3.0", "5.5.1"):
        (tmp_path / "told.json").write_text(json.dumps(told))
        command = [*reference.command()[:3], "steps", "evaluate", *inputs, "--frozen=told.json"]
        subprocess.run([*command, "--evaluation=e.h5", "--metrics=m.json"], check=True)
        generators.append(json.loads((tmp_path / "m.json").read_text())["noise_generator"])
    assert generators == ["minstd", "lcg64"]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("--report", "--report {}/snakemake-report.html"),
        ("--report --quiet", "--report {}/snakemake-report.html --quiet"),
        ("--report=a.zip --report-stylesheet s", "--report {0}/a.zip --report-stylesheet {0}/s"),
    ],
)
def test_snakemakes_report_goes_to_the_users_folder(tmp_path, monkeypatch, extra, expected):
    monkeypatch.chdir(tmp_path)
    assert " ".join(_arguments(1, extra.split())).endswith(expected.format(tmp_path))


@pytest.mark.slow
def test_a_step_cannot_read_a_setting_that_its_rule_does_not_declare(reference):
    settings = read_step_settings(work_file(reference, "run/settings/merge.json")).settings()
    assert (settings.train.epochs, settings.merge.minibatch_size) == (30, "1:8")
    for forbidden in ("train.learning_rate", "export", "ground_truth", "data.cut"):
        with pytest.raises(AttributeError):
            attrgetter(forbidden)(settings)
    assert Settings().data.cut == "polygon"


def test_a_job_of_other_settings_gives_way_and_one_of_the_same_is_waited_for(tmp_path):
    holder = (
        "import sys, time; from pathlib import Path\n"
        "from lstmcore.cli.step_process import sole_job\n"
        "with sole_job(Path(sys.argv[1]), sys.argv[2]):\n"
        "    print(flush=True); sys.stdin.read()"
    )

    def job(key):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", holder, tmp_path, key], **pipes)

    with job("old") as first:
        first.stdout.readline()
        with job("old") as second:
            wait_until((tmp_path / "wanted-key").exists, second)
            first.stdin.close()
            assert first.wait() == 0
            second.stdout.readline()
            with job("new") as third:
                assert second.wait() == -signal.SIGTERM
                third.stdout.readline()
                assert try_lock(tmp_path / "lock") is None
