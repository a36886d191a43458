"""Each option moves its figure, and leaves the loss and the gradient alone."""

from dataclasses import fields, replace

import numpy as np
import pytest

from lstmcore.config.optimization import DEFAULT, LOOPED, OptimizeOptions
from lstmcore.engine.forward import Forward, Noise
from lstmcore.network.vgsl import parse_spec
from lstmcore.plan.compiler import compile_plan
from lstmcore.plan.listing import measure
from lstmcore.plan.request import Request
from tests.engine.cases import BLANK, SPECS, assert_agree, case, computed, expected

NAIVE = OptimizeOptions(optimize=False)
STOCK = "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96 Lfx192 O1c]"

# The option, its other value, and the figure that this raises on the named network.
CHANGES = [
    ("optimize", False, "commands", "stock"),
    ("consolidate_model_update", False, "update_products", "stock"),
    ("propagate_in_place", False, "bytes_allocated", "stock"),
    ("backprop_in_place", False, "bytes_allocated", "stock"),
    ("optimize_row_ops", False, "gathers", "stock"),
    ("split_row_ops", False, "multi_source_gathers", "2-D"),
    ("snip_row_ops", False, "gathered_rows", "stock"),
    ("extend_matrices", False, "bytes_copied", "stock"),
    ("convert_addition", False, "additions", "stock"),
    ("remove_assignments", False, "bytes_copied", "stock"),
    ("allow_left_merge", False, "bytes_copied", "stock"),
    ("allow_right_merge", False, "bytes_copied", "bidirectional"),
    ("initialize_undefined", False, "bytes_zeroed", "stock"),
    ("move_sizing_commands", False, "peak_live_bytes", "stock"),
    ("allocate_from_other", False, "arena_bytes", "stock"),
    ("memory_compression_level", 0, "arena_bytes", "stock"),
]
WINDOWS = [
    ({"min_deriv_time": 4}, range(4, 14)),
    ({"max_deriv_time": 8}, range(9)),
    ({"max_deriv_time_relative": -3, "max_deriv_time": 1}, range(11)),
    ({"min_deriv_time": 7, "max_deriv_time": 7}, range(7, 8)),
    ({"min_deriv_time": 20}, range(0)),
]


def figures(network, options, units=100, blank=BLANK):
    return measure(compile_plan(Request(network, network.tallest_input, blank), options), units, 4)


def test_every_field_has_its_test():
    covered = {name for name, *_ in CHANGES} | {name for window, _ in WINDOWS for name in window}
    assert covered | {"optimize_looped_computation"} == {each.name for each in fields(DEFAULT)}
    assert len(fields(DEFAULT)) == 20


@pytest.mark.parametrize(("name", "value", "figure", "spec"), CHANGES, ids=[c[0] for c in CHANGES])
def test_an_option_moves_its_figure_and_not_the_result(name, value, figure, spec):
    network, weights, examples = case(SPECS[spec], (20, 41, 42))
    changed = replace(DEFAULT, **{name: value})
    assert getattr(figures(network, changed), figure) > getattr(figures(network, DEFAULT), figure)
    naive = computed(network, weights, examples, NAIVE)
    for options in (DEFAULT, changed):
        assert_agree(network, computed(network, weights, examples, options), naive, 1e-5)


@pytest.mark.parametrize(("window", "frames"), WINDOWS)
@pytest.mark.parametrize("base", [DEFAULT, NAIVE], ids=["fast", "naive"])
@pytest.mark.parametrize("spec", ["stock", "2-D", "softmax LSTM", "reversed"])
def test_the_window_masks_derivatives(window, frames, base, spec):
    reduction = parse_spec(SPECS[spec], 7).x_reduction
    network, weights, examples = case(SPECS[spec], (6 * reduction, 14 * reduction))
    options = replace(base, **window)
    assert figures(network, options, 14).backward_rows < figures(network, base, 14).backward_rows
    wanted = expected(network, weights, examples, window=frames)
    assert_agree(network, computed(network, weights, examples, options), wanted)


@pytest.mark.parametrize("spec", ["stock", "softmax LSTM"])
def test_level_two_keeps_gates_as_int16(spec):
    network, weights, examples = case(SPECS[spec], (20, 41))
    options = OptimizeOptions(memory_compression_level=2)
    found = computed(network, weights, examples, options)
    assert_agree(network, found, expected(network, weights, examples, int16_gates=True))
    assert not np.array_equal(found[1], computed(network, weights, examples)[1])
    stock = parse_spec(STOCK, 111)
    assert figures(stock, options).peak_live_bytes < 0.85 * figures(stock, DEFAULT).peak_live_bytes


@pytest.mark.parametrize("base", [DEFAULT, NAIVE], ids=["fast", "naive"])
def test_looping_keeps_the_front_end_from_growing(base):
    network, weights, [example] = case(STOCK, (100,))
    looped = replace(base, optimize_looped_computation=True)

    def growing(options):
        buffers = compile_plan(Request(network, 36), options).buffers.values()
        return {each.name for each in buffers if each.planes > 1 and each.bytes.per_unit}

    assert growing(looped) < growing(base)
    assert growing(LOOPED) == {"image"}
    results = [
        Forward(network, weights, options=options).probabilities([example.pixels], [Noise(1)])
        for options in (base, looped)
    ]
    np.testing.assert_array_equal(*results)


def test_the_default_network_needs_at_most_40_percent_of_the_naive_arena():
    network = parse_spec(STOCK, 111)
    assert (
        figures(network, DEFAULT, 230).arena_bytes <= 0.4 * figures(network, NAIVE, 230).arena_bytes
    )
    assert figures(network, DEFAULT).bytes_copied == 0


def test_equality_and_the_plan_cache_cover_all_twenty_fields():
    request = Request(parse_spec(SPECS["one unit"], 7), 3)
    assert compile_plan(request, DEFAULT) is compile_plan(request, OptimizeOptions())
    for each in fields(DEFAULT):
        value = not each.default if isinstance(each.default, bool) else 2
        other = replace(DEFAULT, **{each.name: value})
        assert other != DEFAULT
        assert compile_plan(request, other) is not compile_plan(request, DEFAULT)
    assert LOOPED != DEFAULT
