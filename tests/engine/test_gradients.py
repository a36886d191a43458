"""Every kernel against the float64 reference, and the reference against finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.config.optimization import DEFAULT, LOOPED, OptimizeOptions
from lstmcore.engine.execution import Sample, groups
from lstmcore.engine.forward import Forward, Noise
from lstmcore.engine.gradients import Gradients
from lstmcore.engine.workers import Workers
from tests.engine.cases import (
    BLANK,
    SPECS,
    assert_agree,
    assert_integers_agree,
    case,
    computed,
    expected,
)
from tests.reference import Reference

each_spec = pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)


@each_spec
@pytest.mark.parametrize("widths", [(3,), (7, 11, 23, 23, 41)], ids=["one frame", "five lines"])
@pytest.mark.parametrize(
    "options", [DEFAULT, OptimizeOptions(optimize=False)], ids=["fast", "naive"]
)
def test_loss_and_gradient_equal_the_reference(spec, widths, options):
    network, weights, examples = case(spec, widths, seed=2)
    found = computed(network, weights, examples, options)
    assert_agree(network, found, expected(network, weights, examples))


@each_spec
def test_gradient_equals_finite_differences(spec):
    network, weights, examples = case(spec, (9, 14), seed=1)
    _, gradient = computed(network, weights, examples)
    rng, step = np.random.default_rng(0), 1e-6
    for matrix in network.matrices:
        direction = np.zeros(network.size)
        direction[matrix.span] = rng.normal(size=matrix.size)
        up, down = (
            expected(network, weights + s * direction, examples)[0].sum() for s in (step, -step)
        )
        assert gradient @ direction == pytest.approx((up - down) / (2 * step), rel=2e-3, abs=2e-4)


@each_spec
@pytest.mark.parametrize(("generator", "options"), [("minstd", LOOPED), ("lcg64", DEFAULT)])
def test_probabilities_equal_the_reference_and_ignore_batch_mates(spec, generator, options):
    network, weights, examples = case(spec, (40, 5, 19))
    forward = Forward(network, weights, options=options)
    lines, noises = [e.pixels for e in examples], [Noise(e.seed, generator) for e in examples]
    for line, noise, found in zip(lines, noises, forward.probabilities(lines, noises), strict=True):
        wanted = Reference(network, weights, line, noise.sample_iteration, generator)
        np.testing.assert_allclose(found, wanted.probabilities, atol=1e-5)
        np.testing.assert_array_equal(found, forward.probabilities([line], [noise])[0])


@pytest.mark.parametrize("name", ["stock", "parallel", "2-D"])
@pytest.mark.parametrize("widths", [(30, 33), range(8, 30, 2)], ids=["idle cores", "busy cores"])
def test_the_number_of_cores_changes_no_bit(name, widths):
    network, weights, examples = case(SPECS[name], widths)
    one, three = (computed(network, weights, examples, cores=n, dropout=0.2) for n in (1, 3))
    np.testing.assert_array_equal(one[0], three[0])
    np.testing.assert_array_equal(one[1], three[1])


@pytest.mark.parametrize(
    "spec",
    [
        *(SPECS[name] for name in ("stock", "one unit", "parallel", "2-D", "softmax LSTM")),
        "[1,1,0,3 Ct1,1,401 Ct1,1,4096 Ct1,1,5 O1c]",  # few rows fit the scratch memory at a time
        "[1,1,0,3 Ct1,1,32257 O1c]",  # too deep for pairs
    ],
)
def test_integer_products_change_no_bit_of_an_8_bit_model(spec):
    assert_integers_agree(*case(spec, (7, 60, 61)))


@pytest.mark.parametrize(
    "spec",
    [
        "[1,7,0,3 Ct5,3,6 Mp3,2 Lfys4 O1c]",  # 45 inputs, and a row that no tile covers
        "[1,4,0,1 Cr3,3,4100 Mp2,1 Lfys2 O1c]",  # more channels than the scratch memory holds
        "[1,35,0,1 Ct3,5,3 Mp7,5 Lfys2 O1c]",
        "[1,2,0,1 Ct5,5,3 Mp2,2 O1c]",  # a window that is taller than the image
    ],
)
def test_a_pooled_first_layer_of_any_size_learns_from_its_winners(spec):
    network, weights, examples = case(spec, (11, 47, 50))
    found = computed(network, weights, examples)
    assert_agree(network, found, expected(network, weights, examples))


def test_a_long_line_with_a_wrong_text_keeps_a_finite_exact_loss():
    network, weights, [example] = case("[1,1,0,4 Cl1,1,8 O1c]", (900,))
    examples = [replace(example, labels=np.tile(np.int32([0, 0, 1, 3]), 80))]
    found = computed(network, weights * 4, examples)
    assert found[0][0] > 1000
    assert_agree(network, found, expected(network, weights * 4, examples), tolerance=2e-2)


def test_a_very_long_line_does_not_pad_its_batch_mates():
    samples = {n: Sample(np.empty((36, w, 1)), Noise(0)) for n, w in enumerate((50, 60, 70, 9000))}
    assert groups(samples) == [[0, 1, 2], [3]]


def test_dropout_drops_its_share_and_the_same_values_on_the_way_back():
    network, weights, [example] = case("[1,1,0,40 O1c]", (1,))
    shares = []
    for seed in range(30):
        examples = [replace(example, seed=seed)]
        kept = (
            network.matrices[0].of(computed(network, weights, examples, dropout=0.25)[1])[:-1, 0]
            != 0
        )
        shares.append(kept.mean())
        deep, deep_weights, _ = case("[1,1,0,40 Ct1,1,40 O1c]", ())
        found = computed(deep, deep_weights, examples, dropout=0.25)
        assert_agree(deep, found, expected(deep, deep_weights, examples, keep=kept / 0.75))
    assert np.mean(shares) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("name", ["stock", "softmax LSTM", "2-D"])
def test_frozen_matrices_get_no_gradient_and_the_rest_keep_theirs(name):
    network, weights, examples = case(SPECS[name], (12, 20))
    for frozen in (network.matrices[:2], network.matrices[1:]):
        losses, gradient = expected(network, weights, examples)
        for matrix in frozen:
            gradient[matrix.span] = 0
        found = computed(network, weights, examples, frozen=frozenset(m.name for m in frozen))
        assert_agree(network, found, (losses, gradient))


def test_outcomes_follow_tesseracts_definitions_and_unfit_lines_give_no_gradient():
    network, weights, examples = case(SPECS["stock"], (30, 30, 30))
    examples[1] = replace(examples[1], labels=np.zeros(6, np.int32))  # needs 11 of 10 frames
    with Workers(1) as workers:
        gradient, outcomes = Gradients(network, BLANK, workers).compute(
            weights, examples, lambda x: x, lambda _, outcome: outcome
        )
    assert [outcome.feasible for outcome in outcomes] == [True, False, True]
    np.testing.assert_allclose(gradient, expected(network, weights, examples[::2])[1], atol=1e-4)
    reference = Reference(network, weights, examples[0].pixels, examples[0].seed)
    reference.learn(examples[0].labels, BLANK)
    assert outcomes[0].rms == pytest.approx(np.sqrt(np.mean(reference.errors**2)), rel=1e-4)
    assert outcomes[0].delta == np.sum(abs(reference.errors) >= 0.5) / 10


def test_a_perfect_line_can_be_skipped_and_a_contradicted_one_is_suspicious():
    network, weights, [example] = case("[1,1,0,7 O1c]", (4,))
    network.matrices[0].of(weights)[:] = 6 * np.eye(8, 7)
    pixels = np.eye(7, dtype=np.float32)[None, [BLANK, 4, BLANK, 5]]
    right = replace(example, pixels=pixels, labels=np.int32([4, 5]), skip_if_perfect=True)
    wrong = replace(right, labels=np.int32([4, 6]))
    with Workers(1) as workers:
        gradient, outcomes = Gradients(network, BLANK, workers).compute(
            weights, [right, wrong], lambda x: x, lambda _, o: (o.skipped, o.suspicious)
        )
    assert outcomes == [(True, False), (False, True)]
    np.testing.assert_allclose(gradient, expected(network, weights, [wrong])[1], atol=1e-5)


def test_a_nan_weight_reaches_the_gradient():
    network, weights, examples = case(SPECS["stock"], (30,))
    for matrix in network.matrices:
        spoilt = weights.copy()
        spoilt[matrix.offset] = np.nan
        assert not np.isfinite(computed(network, spoilt, examples)[1]).all()
