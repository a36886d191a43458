"""Training with `device: cuda`, and what it says when that cannot work."""

import sys

import numpy as np
import pytest

from lstmcore.backends.cuda import program
from lstmcore.engine import gpu_execution
from lstmcore.errors import LstmcoreError
from lstmcore.model.store import load_stored
from lstmcore.plan.commands import OPERATIONS
from tests.training.toy import Toy, write_lines

TINY = {
    "network__spec": "[1,6,0,1 Ct3,3,2 Mp3,1 Lfys3 Lfx4 O1c1]",
    "merge__minibatch_size": "1:4",
    "train__epochs": 0.8,
    "train__precision": "float32",
    "train__frame_sampling": 0,
    "train__robust_loss": True,
}


@pytest.fixture
def lines(tmp_path):
    return write_lines(tmp_path / "lines", 10)


@pytest.mark.slow
def test_a_short_run_ends_where_the_processors_does_on_any_cores(lines, tmp_path):
    runs = [
        Toy(lines, tmp_path / f"{device}{cores}", device=device, **TINY).train(cores)
        for device, cores in (("cpu", 1), ("cuda", 1), ("cuda", 2))
    ]
    start = load_stored(runs[0].start).weights
    processor, one, two = (load_stored(run.stage_file(1)).weights - start for run in runs)
    assert np.linalg.norm(one - processor) < 0.01 * np.linalg.norm(processor)
    assert not np.array_equal(one, processor)
    np.testing.assert_array_equal(one, two)


def test_without_the_extra_the_message_says_how_to_install_it(lines, tmp_path, monkeypatch):
    for name in gpu_execution.__name__, "lstmcore.backends.cuda.target":
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(LstmcoreError, match=r"not installed.*pip install '\.\[cuda13\]'"):
        Toy(lines, tmp_path / "run", device="cuda", **TINY).stage(0)


def test_a_full_gpu_is_named_as_the_cause(lines, tmp_path, monkeypatch):
    allocate = gpu_execution.Gpu.allocate
    monkeypatch.setattr(gpu_execution.Gpu, "allocate", lambda gpu, size: allocate(gpu, 1 << 42))
    with pytest.raises(LstmcoreError, match="too little free memory"):
        Toy(lines, tmp_path / "run", device="cuda", **TINY).stage(0)


def test_every_operation_but_those_of_frame_sampling_has_its_launches():
    assert OPERATIONS.keys() - program.LAUNCHES.keys() == {
        "select",
        "pick",
        "pick_patches",
        "place",
    }
