"""Random networks, widths and options, on an arena full of NaN, against the reference."""

import random
from dataclasses import fields, replace

import numpy as np
import pytest

from lstmcore.config.optimization import DEFAULT
from lstmcore.engine.forward import Forward, Noise
from lstmcore.network.vgsl import parse_spec
from lstmcore.plan import memory
from lstmcore.plan.commands import Size
from lstmcore.plan.compiler import compile_plan, stages
from lstmcore.plan.request import Request
from lstmcore.plan.verifier import UnsoundPlan, verify_commands, verify_layout
from tests.engine.cases import BLANK, EVERY_FRAME, SPECS, assert_agree, case, computed, expected
from tests.reference import Reference


def random_layer(rng, depth=0):
    """A layer that keeps height and width."""
    size = rng.choice([1, 2, 3, 5, 8, 9])
    choices = [
        lambda: f"C{rng.choice('strlmpn')}{rng.choice('135')},{rng.choice('13')},{size}",
        lambda: f"L{rng.choice('frb')}{rng.choice('xy')}{size}",
        lambda: f"L{rng.choice('frb')}{rng.choice('xy')}{size}",
        lambda: f"L2{rng.choice(['xy', 'yx'])}{min(size, 3)}",
    ]
    if depth < 2:
        choices += [
            lambda: f"R{rng.choice('xy2')}{random_layer(rng, depth + 1)}",
            lambda: f"({random_layer(rng, depth + 1)} {random_layer(rng, depth + 1)})",
            lambda: f"[{random_layer(rng, depth + 1)} {random_layer(rng, depth + 1)}]",
        ]
    return rng.choice(choices)()


def random_spec(rng):
    layers = [random_layer(rng) for _ in range(rng.randint(0, 2))]
    tile = f"{rng.choice(['Mp', 'Mp', 'S'])}{rng.randint(1, 3)},{rng.randint(1, 3)}"
    layers.insert(rng.randint(0, len(layers)), rng.choice([tile, f"Ct3,3,3 {tile}", f"Rx{tile}"]))
    layers += [f"L{rng.choice('frb')}ys{rng.randint(1, 9)}", random_layer(rng, 1)]
    head = rng.choice(["O1c", "O1c", "O1s", "LS5", "LE4"])
    return f"[1,{rng.randint(3, 7)},0,{rng.choice('113')} {' '.join(layers)} {head}]"


def random_options(rng):
    flags = {each.name: rng.random() < 0.8 for each in fields(DEFAULT) if each.type is bool}
    return replace(DEFAULT, **flags, memory_compression_level=rng.choice([0, 1, 1, 2]))


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.slow
def test_any_plan_equals_the_reference(seed):
    rng = random.Random(seed)
    spec, options = random_spec(rng), random_options(rng)
    widths = [rng.randint(3, 26) for _ in range(rng.randint(1, 4))]
    network, weights, examples = case(spec, widths, seed)
    variations = {"int16_gates": options.optimize and options.memory_compression_level == 2}
    if rng.random() < 0.25:
        options, variations["window"] = (
            replace(options, min_deriv_time=1, max_deriv_time=6),
            range(1, 7),
        )
    wanted, cores = expected(network, weights, examples, **variations), rng.choice([1, 2])
    for sampling in (0, EVERY_FRAME):
        request = Request(network, network.tallest_input, BLANK, sampling=sampling)
        for _, plan in stages(request, options):
            verify_commands(plan)
        found = computed(network, weights, examples, options, cores, sampling=sampling)
        assert_agree(network, found, wanted, 1e-3)
    pixels = examples[0].pixels
    [read] = Forward(network, weights, options=options).probabilities([pixels], [Noise(5)])
    np.testing.assert_allclose(
        read, Reference(network, weights, pixels, 5).probabilities, atol=1e-4
    )


@pytest.mark.parametrize("seed", range(100))
def test_any_spec_prints_in_a_form_that_parses_back(seed):
    network = parse_spec(random_spec(random.Random(seed)), 9)
    assert parse_spec(str(network), 9) == network


def test_the_verifier_finds_what_a_faulty_pass_would_leave():
    plan = compile_plan(Request(parse_spec(SPECS["bidirectional"], 7), 4, BLANK), DEFAULT)
    unzeroed = replace(plan, commands=tuple(c for c in plan.commands if c.operation != "zero"))
    forever = [replace(buffer, live=None) for buffer in plan.buffers.values()]
    with pytest.raises(UnsoundPlan, match="read before it is written"):
        verify_commands(unzeroed.edited(unzeroed.commands, forever))
    with pytest.raises(UnsoundPlan, match="share memory"):
        verify_layout(plan.edited(plan.commands, forever))
    verify_layout(memory.lay_out(plan.edited(plan.commands, forever), reuse=True))
    with pytest.raises(UnsoundPlan, match="outside its buffer"):
        verify_commands(plan.edited(plan.commands, [replace(b, steps=Size(0, 1)) for b in forever]))
    split = [replace(c, branch=(0, n)) for n, c in enumerate(plan.commands)]
    with pytest.raises(UnsoundPlan, match="another branch"):
        verify_commands(plan.edited(split))
