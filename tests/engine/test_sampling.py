"""A gradient from a draw of the frames: right on average, close each time, and cheaper."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.backends.cpu.packing import aligned_floats
from lstmcore.backends.cpu.sampling import STEPS
from lstmcore.config.optimization import DEFAULT
from lstmcore.config.train import TrainSettings
from lstmcore.engine.execution import Executor, Sample
from lstmcore.engine.noise import Noise
from lstmcore.plan.request import Request
from tests.engine.cases import BLANK, EVERY_FRAME, SPECS, assert_agree, case, computed, expected

USUAL = TrainSettings().frame_sampling


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
def test_drawing_every_frame_gives_the_reference(spec):
    network, weights, examples = case(spec, (7, 11, 23, 60, 61), seed=2)
    found = computed(network, weights, examples, sampling=EVERY_FRAME)
    assert_agree(network, found, expected(network, weights, examples))


@pytest.mark.parametrize("name", ["stock", "bidirectional", "two convolutions", "parallel"])
def test_the_error_averages_out(name):
    network, weights, [example] = case(SPECS[name], (90,))
    examples = [replace(example, seed=seed) for seed in range(400)]

    def error(lines):
        exact, drawn = (computed(network, weights, lines, sampling=s)[1] for s in (0, 0.5))
        return np.linalg.norm(drawn - exact) / np.linalg.norm(exact)

    single = np.mean([error([each]) for each in examples[:8]])
    assert single > 0.01
    assert error(examples) < 2.5 * single / np.sqrt(len(examples))


@pytest.mark.parametrize("seed", range(5))
def test_the_usual_draw_is_within_its_stated_bound(seed):
    network, weights, examples = case(SPECS["stock"], (150, 160, 170, 180), seed)
    true = expected(network, weights, examples)[1]
    drawn = computed(network, weights, examples, sampling=USUAL, int16=True)[1]
    assert np.linalg.norm(drawn - true) < 0.2 * np.linalg.norm(true)


def test_the_draw_depends_on_neither_batch_mates_nor_cores():
    network, weights, examples = case(SPECS["stock"], range(40, 130, 10))
    one, three = (computed(network, weights, examples, cores=n, sampling=0.3) for n in (1, 3))
    np.testing.assert_array_equal(one[1], three[1])
    alone = sum(computed(network, weights, [each], sampling=0.3)[1] for each in examples)
    assert_agree(network, one, (one[0], alone))


def test_a_line_with_one_error_costs_a_few_frames():
    network, weights, _ = case("[1,1,0,7 O1c]", ())
    network.matrices[0].of(weights)[:] = 9 * np.eye(8, 7)
    shown = np.tile([BLANK, 4, BLANK, 5], 50)
    labels = np.int32([4, 5] * 49 + [4, 6])
    executor = Executor(Request(network, 1, BLANK, sampling=USUAL), DEFAULT, None)
    for block in executor.weights.blocks:
        executor.weights.pack(block, weights)
    sample = Sample(np.eye(7, dtype=np.float32)[None, shown], Noise(0), labels)
    batch = executor.start([sample], aligned_floats(network.size))
    batch.backward()
    select = [command.operation for command in batch.plan.commands].index("select")
    assert 1 <= batch.arrays(select)[1].view(np.int32)[0, 0, 0, STEPS] <= 10


def test_a_nan_weight_reaches_the_gradient():
    network, weights, examples = case(SPECS["stock"], (30,))
    for matrix in network.matrices:
        spoilt = weights.copy()
        spoilt[matrix.offset] = np.nan
        assert not np.isfinite(computed(network, spoilt, examples, sampling=USUAL)[1]).all()
