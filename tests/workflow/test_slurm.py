"""The cluster profiles on a real Slurm. `make test-slurm` starts a private one for these."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.workflow.runs import CHECKOUT, wait_until

pytestmark = pytest.mark.slow

ON_TWO_CORES = ("--set", "cluster.threads=2")
POLL_OFTEN = ("--seconds-between-status-checks", "1")


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module", autouse=True)
def private_slurm():
    """Never a real cluster: only the one that scripts/with-slurm has started."""
    plugins = find_spec("snakemake_executor_plugin_slurm") and shutil.which("scontrol")
    if not plugins or "ClusterName=lstmcore-test" not in slurm_conf():
        pytest.skip("needs the Slurm of `make test-slurm`")


def slurm_conf():
    path = Path("/etc/slurm/slurm.conf")
    return path.read_text() if path.exists() else ""


@pytest.fixture
def project(inputs, tmp_path):
    (tmp_path / "home").mkdir()
    return replace(inputs, home=tmp_path / "home")


def jobs():
    """The state, cores, memory and time limit of every job so far, by id."""
    rows = ask("squeue", "--noheader", "--states=all", "--format=%i %T %C %m %l").splitlines()
    return {row.split()[0]: row.split()[1:] for row in rows}


def test_a_job_that_hits_its_time_limit_resumes(project, reference):
    earlier = jobs()
    options = (*ON_TWO_CORES, "--set", "cluster.max_minutes=1", "--", "--profile", "slurm")
    with project.started(*options, *POLL_OFTEN) as process:
        wait_until(lambda: any(project.folder.glob("work/run/train-*/*.state/last.h5")), process)
        # The tiny network needs seconds, so hold its process until Slurm's clock runs out.
        (trainer,) = ask("pgrep", "--full", "--", "-m lstmcore steps train .*--parent").split()
        os.kill(int(trainer), signal.SIGSTOP)
        assert process.wait() == 0

    submitted = [job for number, job in jobs().items() if number not in earlier]
    assert sorted(job[0] for job in submitted) == ["COMPLETED"] * 6 + ["TIMEOUT"]
    assert {(job[1], job[3]) for job in submitted} == {("2", "1:00")}
    assert "Continuing from" in project.log()
    assert project.models() == reference.models()


def test_the_generic_profile_trains_and_ignores_a_config_edited_meanwhile(
    project, reference, snakefile
):
    earlier = jobs()
    config = Path(shutil.copy(project.config, project.home))
    command = [sys.executable, "-m", "snakemake", *snakefile]
    command += ["--profile", CHECKOUT / "profiles" / "cluster", *POLL_OFTEN, "--configfile", config]
    command += ["--config", f"ground_truth={project.lines}", "cluster={threads: 2}"]
    with project.started(command=command) as process:
        wait_until((project.folder / "work" / "settings" / "all.json").exists, process)
        config.write_text("seed: [half-typed")
        assert process.wait() == 0

    assert [job[0] for number, job in jobs().items() if number not in earlier] == ["COMPLETED"] * 6
    assert project.models() == reference.models()
