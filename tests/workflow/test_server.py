"""Local jobs are forked from one server. They must begin, fail and end like any process."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from lstmcore.step_server.start import StepServer
from tests.workflow.runs import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the server runs only on Linux")


@contextmanager
def endless_training(project):
    """Yield the run's process, its server and the job, once that has saved a checkpoint."""
    with project.started("--epochs", 10_000, "--set", "train.transition_error=0") as process:
        wait_until(lambda: any(project.folder.glob("work/run/train-*/*.state/last.h5")), process)
        children = psutil.Process(process.pid).children()
        (server,) = (child for child in children if "lstmcore.step_server.serve" in child.cmdline())
        (job,) = server.children()
        yield process, server, job


@pytest.mark.parametrize(
    ("whom", "number", "message"),
    [
        ("run", signal.SIGTERM, "A step was ended by SIGTERM."),
        ("run", signal.SIGINT, "Run the same command again to continue."),
        ("group", signal.SIGINT, "Interrupted. Run the same command again to continue."),
        ("job", signal.SIGKILL, "SIGKILL. The system may have run out of memory."),
    ],
)
@pytest.mark.slow
def test_a_signal_ends_all_processes_and_is_explained(
    fresh, tmp_path, monkeypatch, whom, number, message
):
    temporary = tmp_path / "t"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with endless_training(fresh) as (process, server, job):
        assert any(temporary.glob("lstmcore-*/steps"))
        os.kill({"run": process.pid, "group": -process.pid, "job": job.pid}[whom], number)
        assert process.wait(PATIENCE_SECONDS) != 0
        assert not server.is_running()
        assert not job.is_running()
    assert message in fresh.printed()
    assert "Traceback" not in fresh.printed()
    assert not any(temporary.glob("lstmcore-*"))


@pytest.mark.slow
def test_a_job_goes_on_in_its_own_process_when_the_server_dies(fresh):
    with endless_training(fresh) as (process, server, _):
        server.kill()
        wait_until(lambda: "Continuing from" in fresh.log(), process)


@pytest.mark.slow
def test_without_a_server_the_models_are_the_same(finished, reference, tmp_path):
    too_long_for_a_socket = tmp_path / ("t" * 120)
    too_long_for_a_socket.mkdir()
    shutil.rmtree(finished.folder / "work")
    finished.train(env=os.environ | {"TMPDIR": str(too_long_for_a_socket)})
    assert "Chose" in finished.log().removeprefix(reference.log())
    assert finished.models() == reference.models()


def test_a_job_that_comes_just_after_the_signal_never_starts(tmp_path):
    server = StepServer()
    with server.stopped_by_signals():
        before = signal.signal(signal.SIGTERM, lambda *_: None)
        signal.raise_signal(signal.SIGTERM)
        signal.signal(signal.SIGTERM, before)
    step = [sys.executable, "-m", "lstmcore", "steps", "render", "--output", tmp_path / "lines"]
    words = [*map(str, step), "--set", "render.patterns=#", "--set", "render.lines=1"]
    for _ in range(2):
        assert subprocess.run(server.command(words)).returncode == -signal.SIGTERM
    assert not (tmp_path / "lines").exists()
