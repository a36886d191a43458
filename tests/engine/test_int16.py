"""Training products from int16: their bound, at the extremes too, and what cannot sway them."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.backends.cpu.integers import LENGTH
from lstmcore.backends.cpu.target import pair_product
from lstmcore.config.optimization import DEFAULT, OptimizeOptions
from lstmcore.engine.execution import Executor, Sample
from lstmcore.engine.noise import Noise
from lstmcore.network.vgsl import parse_spec
from lstmcore.plan.compiler import compile_plan
from lstmcore.plan.request import Request
from tests.engine.cases import BLANK, assert_int16_is_close, case, computed

pytestmark = pytest.mark.skipif(not pair_product(), reason="this processor trains in float32")

WIDE = {
    "stock": "[1,12,0,1 Ct3,3,16 Mp3,3 Lfys19 Lfx33 Lrx16 Lfx50 O1c]",
    "two convolutions": "[1,6,0,1 Ct3,3,17 Mp2,2 Ct3,3,21 Lbys16 Lbx17 O1c]",
    "2-D": "[1,4,0,1 Ct3,3,16 Mp2,2 L2xy16 Lfys16 O1c]",
    "softmax LSTM": "[1,1,0,17 Lfx16 LS23]",
    "more inputs than fit at once": "[1,1,0,17 Ct1,1,1100 Ct1,1,33 O1c]",
}


@pytest.mark.parametrize("spec", WIDE.values(), ids=WIDE)
@pytest.mark.parametrize("widths", [(3,), (7, 11, 23, 160, 41)], ids=["one frame", "five lines"])
def test_gradients_are_close_to_the_reference(spec, widths):
    found = case(spec, widths)
    assert_int16_is_close(*found)
    assert not np.array_equal(computed(*found, int16=True)[1], computed(*found)[1])


@pytest.mark.parametrize(
    ("weight", "pixel"), [(1e-3, 1), (3, 1), (1, 1e-6), (1, 100), (1, 0)], ids=str
)
def test_gradients_stay_close_with_extreme_weights_and_pixels(weight, pixel):
    network, weights, examples = case("[1,1,0,24 Lfx19 Lrx33 O1c]", (9, 14))
    examples = [replace(each, pixels=each.pixels * np.float32(pixel)) for each in examples]
    assert_int16_is_close(network, weights * np.float32(weight), examples)


def extreme(kind, rng, shape):
    values = {
        "all equal": np.ones(shape),  # The sums are as large as the lengths allow.
        "one spike": np.where(np.arange(np.prod(shape)).reshape(shape) % 997, 1e-6, -1),
        "24 decades": rng.normal(size=shape) * 10 ** rng.uniform(-12, 12, shape),
        "rows apart": rng.normal(size=shape) * 10 ** rng.uniform(-9, 9, (shape[0], 1)),
        "columns apart": rng.normal(size=shape) * 10 ** rng.uniform(-9, 9, shape[1]),
    }
    return values[kind].astype(np.float32)


def assert_within_bound(found, a, b):
    a, b = a.astype(np.float64), b.astype(np.float64)
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    assert (abs(found - a @ b) <= 1.01 * np.sqrt(len(b)) / LENGTH * lengths).all()


@pytest.mark.parametrize(
    "kind", ["all equal", "one spike", "24 decades", "rows apart", "columns apart"]
)
@pytest.mark.parametrize(
    ("frames", "inputs", "outputs"), [(16, 16, 16), (401, 97, 51), (17, 30_001, 17), (17, 17, 9001)]
)
@pytest.mark.slow
def test_each_kind_of_product_keeps_its_bound(kind, frames, inputs, outputs):
    rng, network = np.random.default_rng(0), parse_spec(f"[1,1,0,1 Cl1,1,{inputs} O1c]", outputs)
    x, errors = extreme(kind, rng, (frames, inputs)), extreme(kind, rng, (frames, outputs))
    weights, gradient = np.zeros((2, network.size + 256), np.float32)
    w = network.matrices[1].of(weights)[:-1]
    w[:] = extreme(kind, rng, w.shape)
    executor = Executor(Request(network, 1, BLANK, int16=True), DEFAULT, None)
    for block in executor.weights.blocks:
        executor.weights.pack(block, weights)
    batch = executor.start([Sample(np.zeros((1, frames, 1)), Noise(0), np.int32([1]))], gradient)
    forward, update, back = (
        position
        for position, command in enumerate(batch.plan.commands)
        if any(block and block.int16 for block in (*command.weights, command.gradient))
    )

    def run(position, *operands):
        views = [array[0, :, 0] for array in batch.arrays(position)]
        for view, values in zip(views, operands, strict=False):
            view[:] = values
        batch.advance(range(position, position + 1))
        return views[1]

    assert_within_bound(run(forward, x), x, w)
    assert_within_bound(run(back, errors), errors, w.T)
    run(update, x, errors)
    assert_within_bound(network.matrices[1].of(gradient)[:-1], x.T, errors)


def test_neither_the_cores_nor_batch_mates_change_a_bit():
    network, weights, examples = case(WIDE["two convolutions"], range(8, 50, 5))
    one, three = (computed(network, weights, examples, cores=n, int16=True) for n in (1, 3))
    np.testing.assert_array_equal(one[1], three[1])
    alone = [computed(network, weights, [each], int16=True)[0][0] for each in examples]
    np.testing.assert_array_equal(one[0], alone)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_weight_that_is_not_finite_reaches_the_gradient(value):
    network, weights, examples = case(WIDE["stock"], (30,))
    for matrix in network.matrices[1:-1]:
        spoilt = weights.copy()
        spoilt[matrix.offset] = value
        assert not np.isfinite(computed(network, spoilt, examples, int16=True)[1]).all()


def test_small_products_and_the_naive_plan_stay_in_float32():
    def rounded(options):
        request = Request(parse_spec(WIDE["stock"], 7), 12, BLANK, int16=True)
        blocks = (
            block for each in compile_plan(request, options).commands for block in each.weights
        )
        return {block.matrix for block in blocks if block.int16}

    assert rounded(DEFAULT) == {1, 2, 3, 4}
    assert not rounded(OptimizeOptions(optimize=False))
