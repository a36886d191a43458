"""Steps as the rules call them, and what `lstmcore train` hands to Snakemake."""

import json
import os
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from lstmcore.workflow.jobs import read_plan

from lstmcore.cli.main import main
from lstmcore.config.loading import MAX_FILE_BYTES
from lstmcore.evaluation import report
from lstmcore.progress import log_to
from lstmcore.workflow.launching import _arguments


@pytest.fixture
def step(tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(main, ["steps", *map(str, words), "--log", "step.log"])

    monkeypatch.chdir(tmp_path)
    yield run
    log_to()


def work_file(project, pattern):
    return next(project.folder.glob(f"work/{pattern}"))


def test_more_sources_than_fit_in_a_config_file(fresh):
    deep = fresh.home.joinpath(*["d" * 200] * 14)
    shutil.copytree(fresh.lines, deep)
    sources = sorted(deep.glob("*.gt.txt"))
    assert len("".join(map(str, sources))) > MAX_FILE_BYTES
    assert "Model: " in fresh.train(*sources, "--epochs", 1).stdout


@pytest.mark.parametrize("redirection", ["", ">&-"])
def test_a_run_succeeds_though_nobody_reads_its_result(finished, redirection):
    shutil.rmtree(work_file(finished, "finish-*"))
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *finished.command()]
    done = subprocess.run(command, cwd=finished.home, stdout=writer)
    os.close(writer)
    assert done.returncode == 0
    assert work_file(finished, "finish-*/model.traineddata")


def test_a_fault_of_ours_reaches_the_log_file(step, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "read_evaluation", lambda path: 1 / 0)
    assert step("report", "--evaluation", "e.h5", "--output", "r.html").exit_code == 1
    assert "ZeroDivisionError" in (tmp_path / "step.log").read_text()


def test_a_config_file_cannot_hide_behind_frozen_settings(step, tmp_path):
    (tmp_path / "own.yaml").write_text("seed: 1")
    files = "--evaluation", "e.h5", "--output", "r.html"
    result = step("report", *files, "--frozen", "s.json", "--config", str(tmp_path / "own.yaml"))
    assert "--frozen holds every setting" in result.output


def test_a_lack_of_memory_is_explained(step, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "read_evaluation", lambda path: bytearray(1 << 62))
    assert "not enough memory" in step("report", "--evaluation", "e", "--output", "r").stderr
    assert "Error: There is not enough memory" in (tmp_path / "step.log").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("initialise --corpus . --output s.h5", "this is a folder"),
        ("initialise --corpus c.h5 --output s.h5 --set folds=3 --fold -1", "no fold -1"),
        ("initialise --corpus c.h5 --output s.h5 --frozen lost.json", "cannot be read"),
        ("finish --plan other.json --model m --report r", "not a run's plan"),
    ],
)
def test_bad_input_is_explained_and_logged(step, tmp_path, words, message):
    (tmp_path / "other.json").write_text("{}")
    assert message in step(*words.split()).stderr
    assert message in (tmp_path / "step.log").read_text()


def test_a_report_never_exists_without_its_table(step, reference, tmp_path):
    (tmp_path / "suspects.tsv").mkdir()
    evaluation = work_file(reference, "evaluate-*/evaluation.h5")
    assert step("report", "--evaluation", evaluation, "--output", "report.html").exit_code == 1
    assert not (tmp_path / "report.html").exists()


def test_evaluation_follows_the_tesseract_of_the_host_that_planned_it(step, reference, tmp_path):
    plan = read_plan(work_file(reference, "plan.json"))
    (job,) = (job for job in plan.jobs.values() if job.step == "evaluate")
    assert "tesseract" in job.options
    inputs = [f"--{role}={plan.work / name}" for role, (name,) in job.inputs.items()]
    generators = []
    for version in ("5.3.0", "5.5.1"):
        step("evaluate", *inputs, "--output=e.h5", "--metrics=m.json", f"--tesseract={version}")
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
