"""The GPU's kernels against the float64 reference, and against the processor's."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.config.optimization import DEFAULT, OptimizeOptions
from lstmcore.engine import gpu_gradients
from lstmcore.engine.gpu_gradients import GpuGradients
from lstmcore.engine.gradients import Gradients
from lstmcore.engine.workers import Workers
from tests.engine.cases import BLANK, SPECS, assert_agree, case, expected
from tests.engine.cases import computed as on_processor
from tests.gpu.conftest import IS_REAL

pytestmark = pytest.mark.slow

NAIVE = OptimizeOptions(optimize=False)
SMALL = "[1,6,0,1 Ct3,3,3 Mp3,3 Lfys3 Lfx5 Lrx2 O1c]"
STOCK = "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96 Lfx{} O1c]"
# A simulation would take days over the stock networks.
LARGEST = (
    [(STOCK.format(last), range(300, 1000, 10)) for last in (192, 512)]
    if IS_REAL
    else [(SMALL, range(20, 40, 3))]
)


def computed(network, weights, examples, options=DEFAULT, **settings):
    with Workers(1) as workers:
        engine = GpuGradients(network, BLANK, workers, options, **settings)
        gradient, losses = engine.compute(weights, examples, lambda x: x, lambda _, o: o.loss)
    return np.array(losses), gradient.copy()


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
@pytest.mark.parametrize(
    ("widths", "options"),
    [((3,), DEFAULT), ((7, 11, 17), DEFAULT), ((5, 9), NAIVE)],
    ids=["one frame", "three lines", "naive"],
)
def test_loss_and_gradient_equal_the_reference(spec, widths, options):
    network, weights, examples = case(spec, widths, seed=2)
    found = computed(network, weights, examples, options)
    assert_agree(network, found, expected(network, weights, examples))


@pytest.mark.parametrize(
    ("spec", "widths"),
    [
        ("[1,1,0,3 Lfx50 O1c]", (3, 4)),  # more terms than the simulation's shared memory holds
        ("[1,2,0,1 Ct5,5,3 Mp2,2 O1c]", (11, 47, 50)),  # a window that is taller than the image
        ("[1,7,0,3 Ct5,3,6 Mp3,2 Lfys4 O1c]", (11, 20)),  # a row that no tile covers
    ],
)
def test_awkward_sizes_equal_the_reference(spec, widths):
    network, weights, examples = case(spec, widths)
    found = computed(network, weights, examples)
    assert_agree(network, found, expected(network, weights, examples))


@pytest.mark.parametrize(("spec", "widths"), LARGEST)
def test_the_largest_cases_equal_the_reference_and_repeat_bit_for_bit(spec, widths):
    network, weights, examples = case(spec, widths)
    few = examples[::16]
    assert_agree(network, computed(network, weights, few), expected(network, weights, few), 2e-3)
    found, again = (computed(network, weights, examples, dropout=0.3) for _ in range(2))
    np.testing.assert_array_equal(found[1], again[1])
    assert_agree(network, found, on_processor(network, weights, examples, dropout=0.3), 2e-3)


@pytest.mark.parametrize("spec", [SMALL, SPECS["2-D"], SPECS["softmax LSTM"]])
@pytest.mark.parametrize(
    "change",
    [
        {"min_deriv_time": 2, "max_deriv_time": 3},
        {"min_deriv_time": 20},
        {"memory_compression_level": 0},
        {"memory_compression_level": 2},
    ],
    ids=str,
)
def test_options_and_dropout_act_as_on_the_processor(spec, change):
    made, options = case(spec, (11, 18)), replace(DEFAULT, **change)
    found, wanted = (each(*made, options, dropout=0.3) for each in (computed, on_processor))
    assert_agree(made[0], found, wanted)


def test_frozen_matrices_get_no_gradient():
    network, weights, examples = case(SMALL, (12, 20))
    losses, gradient = expected(network, weights, examples)
    frozen = network.matrices[1:3]
    for matrix in frozen:
        gradient[matrix.span] = 0
    found = computed(network, weights, examples, frozen=frozenset(m.name for m in frozen))
    assert_agree(network, found, (losses, gradient))


def test_a_step_with_every_kind_of_line_equals_the_processors(monkeypatch):
    """Lines that are unfit, empty, perfect, contradicted or given another target, in two groups."""
    monkeypatch.setattr(gpu_gradients, "MAX_PADDED_WIDTH", 12)
    network, weights, [example] = case("[1,1,0,7 O1c]", (4,))
    network.matrices[0].of(weights)[:] = 6 * np.eye(8, 7)
    example = replace(example, pixels=np.eye(7, dtype=np.float32)[None, [BLANK, 4, BLANK, 5]])
    texts = [4, 4, 4], [], [4, 5], [4, 6], [5, 5]
    examples = [replace(example, labels=np.int32(text), skip_if_perfect=True) for text in texts]

    def observe(line, outcome):
        outcome.errors[:1] *= 3
        flags = outcome.feasible, outcome.skipped, outcome.suspicious
        return *flags, outcome.loss, outcome.rms, outcome.delta, outcome.probabilities.sum()

    def step(kind):
        done = []
        chores = [lambda number=number: done.append(number) for number in range(5)]
        with Workers(2) as workers:
            engine = kind(network, BLANK, workers)
            engine.compute(-weights, examples[3:4], lambda x: x, observe)  # must leave no trace
            gradient, seen = engine.compute(weights, examples, lambda x: x, observe, chores=chores)
        assert sorted(done) == list(range(5))
        return gradient, np.array(seen)

    for found, wanted in zip(step(GpuGradients), step(Gradients), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_a_nan_weight_reaches_the_gradient():
    network, weights, examples = case(SMALL, (9,))
    for matrix in network.matrices:
        spoilt = weights.copy()
        spoilt[matrix.offset] = np.nan
        assert not np.isfinite(computed(network, spoilt, examples)[1]).all()
