"""Real runs are killed, and the same command must end with the bytes of an undisturbed one."""

import os
import random
import resource
import shutil
import signal
import time
from base64 import urlsafe_b64encode

import pytest

from lstmcore.runfolder.locking import try_lock
from tests.workflow.runs import wait_until

pytestmark = pytest.mark.slow


def changes_of(folder, pattern):
    """Return a condition that holds once a matching file is new or has been replaced."""

    def files():
        found = set()
        for path in folder.glob(pattern):
            try:
                found.add((path, path.stat().st_mtime_ns))
            except FileNotFoundError:
                continue
        return found

    before = files()
    return lambda: bool(files() - before)


def test_kills_at_random_moments_and_one_core_change_no_byte(fresh, reference):
    rng = random.Random(7)
    checkpoint = "work/run/train-*/*.state/last.h5"
    interruptions = [
        ("logs/load.log", os.killpg, signal.SIGKILL),
        (checkpoint, os.killpg, signal.SIGKILL),
        (checkpoint, os.killpg, signal.SIGINT),
        (checkpoint, os.kill, signal.SIGKILL),
        (checkpoint, os.killpg, signal.SIGTERM),
        ("logs/run/export.log", os.killpg, signal.SIGKILL),
    ]
    for sign, send, number in interruptions:
        appeared = changes_of(fresh.folder, sign)
        with fresh.started("--cores", 1) as process:
            wait_until(appeared, process)
            time.sleep(rng.uniform(0, 0.1))
            send(process.pid, number)
            assert process.wait() != 0
            if send is os.kill:
                wait_until_no_job_trains(fresh.folder)
    fresh.train("--cores", 1)
    assert fresh.models() == reference.models()
    assert "Continuing from" in fresh.log()
    assert not list(fresh.folder.rglob("*.tmp"))


def wait_until_no_job_trains(folder):
    """The job of a killed run must stop by itself, which frees its lock."""
    for path in folder.glob("work/run/train-*/lock"):
        try_lock(path, wait=True).close()


def test_a_second_run_is_refused_and_a_damaged_checkpoint_is_passed_over(fresh, reference):
    with fresh.started() as process:
        wait_until(changes_of(fresh.folder, "work/run/train-*/*.state/last.h5.previous"), process)
        os.killpg(process.pid, signal.SIGSTOP)
        assert "another run is using this folder" in fresh.train(succeeds=False).stderr
    for previous in fresh.folder.glob("work/run/train-*/*.state/last.h5.previous"):
        previous.with_suffix("").write_bytes(previous.read_bytes()[:5000])

    assert "is damaged" in fresh.train().stderr
    assert fresh.models() == reference.models()


def test_a_write_that_finds_no_room_is_explained_and_loses_nothing(finished, reference):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    limit = next(finished.folder.glob("work/run/train-*/stage.h5")).stat().st_size // 3
    for step in ("train-*", "maintain", "export"):
        for path in finished.folder.glob(f"work/run/{step}/*"):
            path.unlink()
    failed = finished.train(succeeds=False, preexec_fn=limit_file_size)
    assert failed.stderr.count("Error") == 1
    assert "Check free space" in failed.stderr
    assert finished.models() == reference.models()

    finished.train()
    assert finished.models() == reference.models()


def test_a_kill_between_a_steps_end_and_snakemakes_record_of_it_loses_no_later_step(
    finished, reference
):
    for step in ("evaluate", "report", "publish", "finish"):
        shutil.rmtree(next(finished.folder.glob(f"work/**/{step}")))
    (finished.folder / "tiny.traineddata").unlink()
    for output in finished.folder.glob("work/run/export/*.*"):
        name = urlsafe_b64encode(bytes(output.relative_to(finished.folder))).decode()
        marker = finished.folder / ".snakemake" / "incomplete" / name
        marker.parent.mkdir(exist_ok=True)
        marker.write_text('{"external_jobid": null}')
    finished.train()
    assert finished.models() == reference.models()
