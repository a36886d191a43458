"""What a run shows on the terminal, and what it leaves to the logs and --verbose."""

import json
import os
import re
import signal

import pytest

from lstmcore.cli.steps import STEPS
from lstmcore.workflow.phases import PHASES
from tests.workflow.runs import MODELS, assert_plain, snakemake, wait_until

DETAILS = ("Merged specific eg types", "At iteration", "Transitioned to stage 1", "Chose the")


def test_every_step_has_one_heading():
    headed = [rule for rules in PHASES.values() for rule in rules]
    assert sorted(headed) == sorted({*STEPS, "realign"} - {"finish"})


@pytest.mark.slow
def test_a_run_shows_its_steps_and_one_result_and_logs_the_rest(first_run):
    project, done = first_run
    assert [line for line in done.stderr.splitlines() if "% done" not in line] == [
        "Step 1 of 4: Checking the lines",
        "  100 lines found: 79 to train on, 21 held back to check the model (validation lines).",
        "Step 2 of 4: Training",
        "  Learning from 79 lines, in 30 passes over them, without a start model.",
        "Step 3 of 4: Measuring the errors",
        "Step 4 of 4: Saving the model and the report",
    ]
    assert_plain(done.stderr + done.stdout)
    cer = json.loads((project.folder / "metrics.json").read_text())["validation"]["cer"]
    assert re.findall(r"new model +([\d.]+)%", done.stdout) == [f"{cer:.2f}"]
    assert f"Model: {project.folder / MODELS[0]}\n" in done.stdout
    assert f"Report: {project.folder / 'report.html'}\n" in done.stdout
    assert all(detail in project.log() for detail in DETAILS)
    assert "localrule" in (project.folder / "logs" / "snakemake.log").read_text()


@pytest.mark.slow
def test_verbose_shows_the_details_and_causes_no_work(fresh):
    shown = fresh.train("--verbose").stderr
    assert all(detail in shown for detail in (*DETAILS, "localrule", "Step 2 of 4: Training"))
    assert "localrule" in (fresh.folder / "logs" / "snakemake.log").read_text()
    assert fresh.train().stderr.startswith("Nothing to be done")


@pytest.mark.slow
def test_an_interruption_and_its_continuation_are_each_told_once(fresh):
    with fresh.started() as process:
        wait_until(lambda: any(fresh.folder.glob("work/run/train-1/*.state/last.h5")), process)
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
    assert_plain(fresh.printed())
    assert fresh.printed().endswith("\nInterrupted. Run the same command again to continue.\n")
    assert fresh.printed().count("again") == 1
    resumed = fresh.train().stderr
    assert_plain(resumed)
    assert "Step 1 of 3: Training\n  Continuing where it stopped, at " in resumed


@pytest.mark.slow
def test_plain_snakemake_shows_a_steps_error_alone_unless_asked(fresh, snakefile, tmp_path):
    given = *snakefile, "-c1", "--config", f"ground_truth={fresh.lines}", "network={spec: Nonsense}"
    shown = snakemake(tmp_path, *given, succeeds=False).stderr
    assert shown.count("Error") == 1
    assert "The run did not finish" in shown.splitlines()[-1]
    assert "Error in rule initialise" in snakemake(tmp_path, "-p", *given, succeeds=False).stderr
    assert "no_such_rule" in snakemake(tmp_path, "no_such_rule", *given, succeeds=False).stderr
