"""A run that the page starts fails, stops and ends as one in a terminal does."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from lstmcore.transcribe.retraining import Retraining
from tests.samples import rendered_lines
from tests.workflow.runs import CONFIG

SERVER = """
import sys, time
from lstmcore.transcribe.retraining import Retraining
run = Retraining(print)
run.start(sys.argv[1:])
while run.status.get("step", "Training") != "Training":
    time.sleep(0.05)
print(run.status["state"], flush=True)
time.sleep(600)
"""


def ended(run):
    while run.is_running:
        time.sleep(0.05)
    return run.status


@pytest.fixture
def endless(tmp_path):
    (config := tmp_path / "tiny.yaml").write_text(CONFIG)
    lines = rendered_lines(tmp_path / "lines", 20)
    return [lines, "--config", config, "--output", tmp_path, "--epochs", "20000", "--cores", "1"]


def test_a_failure_shows_its_cause(tmp_path):
    run = Retraining(pytest.fail)
    run.start([tmp_path / "missing", "--output", tmp_path])
    assert ended(run)["state"] == "failed"
    assert str(tmp_path / "missing") in run.status["messages"][-1]


@pytest.mark.slow
def test_a_run_can_be_stopped(endless):
    run = Retraining(pytest.fail)
    run.start(endless)
    while run.status.get("step", "Training") != "Training":
        time.sleep(0.05)
    run.stop()
    assert ended(run)["state"] == "stopped"


def test_a_run_ends_with_a_killed_server(endless):
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, *endless], stdout=subprocess.PIPE
    ) as server:
        state = server.stdout.readline()
        started = psutil.Process(server.pid).children(recursive=True)
        server.kill()

    def alive():
        return [one for one in started if one.is_running() and one.status() != "zombie"]

    for _ in range(1200):
        with suppress(psutil.NoSuchProcess):
            if not (left := alive()):
                break
        time.sleep(0.05)
    for process in left:
        process.kill()
    assert (state, left) == (b"running\n", [])
