"""Networks, lines and comparisons that the tests of the engine and the plan share."""

from unittest import mock

import numpy as np

from lstmcore.config.optimization import DEFAULT
from lstmcore.engine.forward import Forward, Noise
from lstmcore.engine.gradients import Example, Gradients
from lstmcore.engine.workers import Workers
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import quantise
from tests.reference import Reference

CLASSES, BLANK = 7, 2
EVERY_FRAME = 1e-9  # So little variance that sampling draws all frames that have a derivative.

SPECS = {
    "stock": "[1,12,0,1 Ct3,3,5 Mp3,3 Lfys9 Lfx17 Lrx8 Lfx25 O1c]",
    "one unit": "[1,3,0,1 Ct3,3,1 Mp3,3 Lfys1 Lfx1 Lrx1 O1c]",
    "two convolutions": "[1,9,0,1 Cr5,3,9 Mp2,2 Ct3,5,4 Mp2,1 Lrys6 O1c]",
    "activations": "[1,2,0,1 Cs1,3,4 Cl1,1,5 Cp3,1,9 Cn1,1,6 Cm1,1,10 Cr1,1,7 O1c]",
    "bidirectional": "[1,4,0,1 Lby3 Lbx5 Lbys4 Lbx9 O1c]",
    "parallel": "[1,6,0,1 (Ct3,3,3 [Cr1,3,2 (Lfx2 Lry3)] Mp1,1) S2,2 R3Lfx4 O1c]",
    "reversed": "[1,6,0,1 Rx[Ct3,3,3 Mp2,2 Lfx4] Ry[Lfy3 Ct3,1,2] RxLrx3 O1c]",
    "2-D": "[1,6,0,1 Mp2,2 L2xy3 L2yx9 Lfys4 O1c]",
    "softmax LSTM": "[1,1,0,5 Lfx6 LS9 ]",
    "binary softmax LSTM": "[1,1,0,5 LE9]",
    "colour": "[1,6,0,3 Ct3,3,4 Mp3,2 O1c]",
    "plain softmax": "[1,4,0,1 Ct3,3,4 S4,2 Lbx4 O1s]",
    "summary along x": "[1,4,0,1 Ct3,3,3 Lbxs5 Lfx3 Ct3,3,2 Lfys4 O1c]",
    "fixed width": "[1,4,10,1 Ct3,3,3 Mp2,2 Ft11 O0c]",
    "own height": "[1,0,0,1 Ct3,3,3 Mp2,2 Lfys4 Lfx5 O1c]",
}


def case(spec, widths, seed=0):
    """Return a network, random weights, and a random line of each width."""
    rng = np.random.default_rng(seed)
    network = parse_spec(spec, CLASSES)
    weights = np.empty(network.size, np.float32)
    for matrix in network.matrices:
        matrix.of(weights)[:] = rng.normal(
            0, 1.2 / np.sqrt(matrix.inputs), matrix.of(weights).shape
        )
    examples = []
    for width in widths:
        height = network.input.height or int(rng.integers(4, 7))
        pixels = rng.uniform(-1, 1, (height, width, network.input.depth)).astype(np.float32)
        count = rng.integers(1, (network.frames(width, height) + 1) // 2 + 1)
        labels = rng.choice([0, 1, 3, 4, 5, 6], count).astype(np.int32)
        examples.append(Example(pixels, labels, int(rng.integers(2**31))))
    return network, weights, examples


def computed(network, weights, examples, options=DEFAULT, cores=1, **settings):
    """Return the engine's losses and gradient. Its arena starts full of NaN."""
    with Workers(cores) as workers:
        engine = Gradients(network, BLANK, workers, options, **settings)
        memory = engine._executor.memory

        def spoilt(size):
            arena = memory(size)
            arena[:] = 0xFF
            return arena

        engine._executor.memory = spoilt
        gradient, losses = engine.compute(weights, examples, lambda x: x, lambda _, o: o.loss)
    return np.array(losses), gradient.copy()


def expected(network, weights, examples, **variations):
    """Return the reference's losses and gradient."""
    runs = [Reference(network, weights, each.pixels, each.seed, **variations) for each in examples]
    losses = [run.learn(each.labels, BLANK) for run, each in zip(runs, examples, strict=True)]
    return np.array(losses), sum(run.gradient for run in runs)


def assert_agree(network, found, wanted, tolerance=2e-4):
    """Compare losses, and each matrix's gradient relative to its own largest entry."""
    np.testing.assert_allclose(found[0], wanted[0], rtol=2e-5, atol=2e-5)
    for matrix in network.matrices:
        scale = max(np.abs(matrix.of(wanted[1])).max(), 1e-2)
        np.testing.assert_allclose(
            matrix.of(found[1]), matrix.of(wanted[1]), 0, tolerance * scale, False, matrix.name
        )


def assert_int16_is_close(network, weights, examples, **settings):
    """Hold rounded products to the bound of docs/maintainers/architecture.md."""
    losses, gradient = computed(network, weights, examples, int16=True, **settings)
    true_losses, true = expected(network, weights, examples)
    np.testing.assert_allclose(losses, true_losses, rtol=1e-3)
    for matrix in network.matrices:
        error, size = (np.linalg.norm(matrix.of(each)) for each in (gradient - true, true))
        assert error <= 2e-3 * size, matrix.name


def assert_integers_agree(network, weights, examples):
    """Compare an 8-bit model's products in quads, pairs and float32, bit for bit."""
    lines, noises = [e.pixels for e in examples], [Noise(e.seed) for e in examples]

    def read():
        return Forward(network, weights, quantise(network, weights)).probabilities(lines, noises)

    fastest = read()
    for instruction in ("quad_product", "pair_product"):
        with mock.patch(f"lstmcore.backends.cpu.packing.{instruction}", lambda: None):
            for found, wanted in zip(fastest, read(), strict=True):
                np.testing.assert_array_equal(found, wanted)
