"""What is checked and worked out before any job: sweeps, sources, resources and the machine."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from lstmcore import files
from lstmcore.batching.minibatches import Minibatches, save_minibatches
from lstmcore.config.loading import load_settings
from lstmcore.errors import LstmcoreError
from lstmcore.workflow import resources
from lstmcore.workflow.startup import Startup


@pytest.fixture
def startup(inputs, tmp_path):
    def with_changes(changes=()):
        given = {"ground_truth": inputs.lines, "output": tmp_path / "out"} | dict(changes)
        return Startup(load_settings(overrides=given))

    return with_changes


def test_a_sweep_has_a_run_for_each_combination_and_fold(startup):
    sweep = {"seed": [0, 1], "train": {"learning_rate": ["1e-3", "0.002"]}}
    points = startup({"sweep": sweep, "folds": 3}).points
    assert len({point.id for point in points}) == 12
    assert points[0].name == "1_seed-0_learning_rate-0.001_fold-0"


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"data.cut": ["box"]}, "share their lines"),
        ({"seed": []}, "has no values"),
        ({"seed": ["1", "01"]}, "listed twice"),
        ({"seed": ["x"]}, "sweep: seed cannot be 'x'"),
        ({"seed": [*range(40)], "train.epochs": [*range(1, 40)]}, "limit is 1,000"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_job(startup, sweep, message):
    with pytest.raises(LstmcoreError, match=message):
        startup({"sweep": sweep})


def test_a_loop_of_links_is_a_missing_source(startup, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(LstmcoreError, match="no such folder or file"):
        startup({"test_data": tmp_path / "loop"})


def test_lines_among_the_runs_own_files_are_refused(startup, inputs, tmp_path):
    with pytest.raises(LstmcoreError, match="among these lines"):
        startup({"ground_truth": tmp_path / "out" / "model"})
    rendered = shutil.copytree(inputs.lines, tmp_path / "out/model/work/render/lines")
    with pytest.raises(LstmcoreError, match="among these lines"):
        startup({"test_data": rendered})
    assert startup({"output": inputs.lines}).points


def test_resources_follow_the_data_and_the_minibatches(startup, tmp_path):
    def memory(started):
        lines = resources.estimated_lines(started.settings, started.contents)
        return resources.memory_mb(started.settings, lines, 4, attempt=1)

    small = startup({"cluster.max_minutes": 600})
    assert (
        memory(startup({"render.patterns": ["#"], "render.lines": 100_000})) > memory(small) + 500
    )

    path, minutes = tmp_path / "minibatches.h5", []
    assert resources.cluster_threads(small.settings, str(path)) == 8
    for lines in (48_000, 480_000, 4_800_000):
        save_minibatches(path, Minibatches(np.zeros(lines, np.int8), [0], 1, 64, 4, {}), "")
        minutes.append(resources.minutes(small.settings, 100, 4, str(path), jobs=1))
    assert minutes == [15, 105, 600]
    assert resources.cluster_threads(small.settings, str(path)) == 16


@pytest.mark.parametrize(
    ("membership", "limits", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {}, 64),
        ("4:cpu,cpuacct:/x", {"cpu,cpuacct/cpu.cfs_quota_us": "50000"}, 1),
        ("4:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "-1"}, 64),
    ],
)
def test_a_containers_quota_limits_the_cores(monkeypatch, tmp_path, membership, limits, cores):
    limits |= {"cpu,cpuacct/cpu.cfs_period_us": "100000", "own": f"9:memory:/\n{membership}"}
    for name, text in limits.items():
        files.write_atomically(tmp_path / name, f"{text}\n")
    monkeypatch.setattr(files, "CGROUPS", tmp_path)
    monkeypatch.setattr(files, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert files.available_cores() == cores


@pytest.mark.slow
def test_a_run_needs_no_home_that_it_can_write_to(finished, tmp_path):
    (tmp_path / "file").touch()  # Not even root can make a folder in this.
    kernels = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    environment = {name: value for name, value in os.environ.items() if "XDG" not in name}
    environment |= {"HOME": str(tmp_path / "file"), "NUMBA_CACHE_DIR": os.path.expanduser(kernels)}  # noqa: PTH111
    assert "Model: " in finished.train(env=environment).stdout


def test_a_dry_run_ends_quietly_when_its_reader_leaves(fresh):
    reader, writer = os.pipe()
    os.close(reader)
    command = fresh.command("--", "--dry-run")
    done = subprocess.run(command, cwd=fresh.home, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 0
    assert "Error" not in done.stderr
