"""The optimiser against plain float64 formulas, and max-change against Kaldi's recorded run."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.backends.cpu.orthogonal import NEWTON_SCHULZ, STEPS, Orthogonaliser
from lstmcore.engine.workers import Workers
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import initial_weights
from lstmcore.optim.max_change import Limits, MaxChangeStats
from lstmcore.optim.optimiser import Method, Moments, Optimiser, muon_blocks

NETWORK = parse_spec("[1,6,0,1 (Ct3,3,3 Lfx2) Lfys5 Lfx131 O1c1]", 7)
METHOD = Method("muon", 0.9, 0.99, 0.8, 10.0, weight_decay=0.5, clip_norm=40, gradient_scale=0.25)
RATES = np.linspace(0.01, 0.02, len(NETWORK.matrices)).tolist()


def unlimited(matrices=NETWORK.matrices):
    return Limits({matrix.name: 0.0 for matrix in matrices}, 0.0)


def gradients(count):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(NETWORK.size, np.float32) / (1 + n % 2) for n in range(count)]


def trained(method, steps=4, matrices=NETWORK.matrices, spread=map):
    weights, moments = initial_weights(NETWORK, 0, 1), Moments.zeros(NETWORK.size)
    optimiser = Optimiser(matrices, method, unlimited(matrices), spread)
    for gradient in gradients(steps):
        optimiser.update(weights, moments, gradient, RATES[: len(matrices)])
    return weights, moments, optimiser


def by_singular_values(matrix):
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for a, b, c in [NEWTON_SCHULZ] * STEPS:
        values = a * values + b * values**3 + c * values**5
    return left * values @ right


def from_ink(matrix):
    """The linear map from weights over ink (1) and paper (0) to Tesseract's weights."""
    change = np.eye(matrix.inputs + 1)
    for row in range(matrix.inputs - matrix.recurrent if matrix.reads_pixels else 0):
        change[row, row], change[-1, row] = -0.5, 0.5
    return change


def reference(method, steps=4):
    matrices, start = NETWORK.matrices, initial_weights(NETWORK, 0, 1)
    weights = [np.linalg.solve(from_ink(matrix), matrix.of(start)) for matrix in matrices]
    first, second, muon = ([np.zeros_like(values) for values in weights] for _ in range(3))
    for count, flat in enumerate(gradients(steps), 1):
        parts = [from_ink(matrix).T @ matrix.of(flat) / 4 for matrix in matrices]
        clip = min(1, method.clip_norm / np.sqrt(sum((part**2).sum() for part in parts)))
        for n, matrix in enumerate(matrices):
            gradient = clip * parts[n]
            first[n] = 0.9 * first[n] + 0.1 * gradient
            second[n] = 0.99 * second[n] + 0.01 * gradient**2
            muon[n] = 0.8 * muon[n] + gradient
            correction = np.sqrt(1 - 0.99**count) / (1 - 0.9**count)
            step = correction * first[n] / (np.sqrt(second[n]) + 1e-8)
            step = first[n].copy() if method.name == "sgd" else step
            row = 0
            for rows in muon_blocks(matrix, method):
                nesterov = (gradient + 0.8 * muon[n])[row : row + rows]
                step[row : row + rows] = 10 * by_singular_values(nesterov)
                row += rows
            step[:-1] += method.weight_decay * weights[n][:-1]
            weights[n] -= RATES[n] * step
    return np.concatenate(
        [(from_ink(m) @ w).ravel() for m, w in zip(matrices, weights, strict=True)]
    )


@pytest.mark.parametrize("name", ["muon", "adam", "sgd"])
def test_steps_follow_the_formulas_in_the_inks_space(name):
    method = replace(METHOD, name=name)
    np.testing.assert_allclose(trained(method)[0], reference(method), atol=1e-4)


def test_muon_keeps_input_and_recurrent_rows_apart_and_cuts_tall_blocks():
    blocks = [muon_blocks(matrix, METHOD) for matrix in NETWORK.matrices]
    assert blocks == [[], [1, 2], [5, 5], [5, 65, 66], []]


@pytest.mark.parametrize("shape", [(1, 8), (16, 64), (64, 12), (20, 20)])
@pytest.mark.parametrize("rank", [1, 64])
def test_orthogonalising_acts_on_singular_values_alone(shape, rank):
    rng = np.random.default_rng(1)
    matrix = rng.standard_normal((shape[0], rank)) @ rng.standard_normal((rank, shape[1]))
    out = np.empty(shape, np.float32)
    Orthogonaliser(*shape)(matrix.astype(np.float32), 2.0, out)
    np.testing.assert_allclose(out, 2 * by_singular_values(matrix), atol=5e-3)


def test_boosted_outputs_alone_take_larger_steps():
    plain = replace(METHOD, weight_decay=0)
    boosted = replace(plain, boosted_outputs=(2, 5), boost=10.0)
    start = initial_weights(NETWORK, 0, 1)
    expected, moved = (trained(method)[0] - start for method in (plain, boosted))
    NETWORK.matrices[-1].of(expected)[:, [2, 5]] *= 10
    np.testing.assert_allclose(moved, expected, atol=1e-5)


def test_the_result_does_not_depend_on_threads():
    with Workers(3) as workers:
        assert np.array_equal(trained(METHOD, spread=workers.map)[0], trained(METHOD)[0])


def test_matrices_that_are_left_out_stay_as_they_are():
    weights, _, _ = trained(METHOD, matrices=NETWORK.matrices[1:-1])
    start = initial_weights(NETWORK, 0, 1)
    moved = [(matrix.of(weights) != matrix.of(start)).any() for matrix in NETWORK.matrices]
    assert moved == [False, True, True, True, False]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("place", [0, -1])
def test_a_gradient_that_is_not_finite_reaches_neither_weights_nor_moments(bad, place):
    weights, moments, optimiser = trained(METHOD, steps=1)
    before = np.stack([weights, moments.first, moments.second])
    (gradient,) = gradients(1)
    gradient[place] = bad
    assert optimiser.update(weights, moments, gradient, RATES) is None
    assert np.array_equal(before, [weights, moments.first, moments.second])
    assert moments.steps == 1


def test_a_zero_gradient_takes_no_step():
    weights = initial_weights(NETWORK, 0, 1)
    optimiser = Optimiser(NETWORK.matrices, replace(METHOD, weight_decay=0), unlimited())
    update = optimiser.update(weights, Moments.zeros(NETWORK.size), np.zeros_like(weights), RATES)
    assert update.overshoot == 1
    np.testing.assert_allclose(weights, initial_weights(NETWORK, 0, 1), atol=1e-6)


def test_kaldis_max_change_run_is_reproduced():
    a, b = NETWORK.matrices[-2:]
    method = Method("sgd", 0.5, 0, 0, 0, weight_decay=0, clip_norm=0, gradient_scale=1)
    optimiser = Optimiser([a, b], method, Limits({"a": 0.75, "b": 1.5}, 1.0))
    weights, moments = np.zeros(NETWORK.size, np.float32), Moments.zeros(NETWORK.size)
    stats, log = MaxChangeStats(), []
    for ascent in [(10, 2), (0, 0), (0, 1)]:
        gradient = np.zeros_like(weights)
        gradient[[a.offset, b.offset]] = np.negative(ascent)
        restraint = optimiser.update(weights, moments, gradient, [1, 1]).restraint
        stats.record(restraint)
        log.append(str(restraint))

    np.testing.assert_allclose(weights[[a.offset, b.offset]], [2.057107, 2.007107], atol=1e-6)
    active = "Per-component max-change active on 1 / 2 Updatable Components. (Smallest factor="
    assert log + stats.log_lines() == [
        f"{active}0.15 on a with max-change=0.75). "
        "Global max-change factor was 0.8 with max-change=1.",
        f"{active}0.3 on a with max-change=0.75). ",
        f"{active}0.6 on a with max-change=0.75). "
        "Global max-change factor was 0.942809 with max-change=1.",
        "For a, per-component max-change was enforced 100 % of the time.",
        "The global max-change was enforced 66.6667 % of the time.",
    ]
    stats.record(None)
    assert stats.summary()["global_percent"] == 50
    assert stats.summary()["non_finite"] == 1
