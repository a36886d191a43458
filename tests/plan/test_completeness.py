"""A layer without a lowering, or an operation without a kernel, is refused and never skipped."""

from dataclasses import dataclass, replace

import pytest

from lstmcore.backends.cpu import program
from lstmcore.backends.cpu.packing import PackedWeights
from lstmcore.network import layers
from lstmcore.network.vgsl import parse_spec
from lstmcore.plan.commands import OPERATIONS, Command
from lstmcore.plan.lowering import lower
from lstmcore.plan.request import Request

NETWORK = parse_spec("[1,1,0,3 O1c]", 7)


def test_a_new_kind_of_layer_is_not_taken_for_the_output():
    @dataclass(frozen=True)
    class Unheard(layers.Layer):
        def output(self, shape):
            return shape

    with pytest.raises(TypeError, match="no lowering for Unheard"):
        lower(Request(replace(NETWORK, layers=(Unheard(), *NETWORK.layers)), 1))


def test_every_operation_but_the_handover_has_one_kernel():
    kernels = [name for names in program.KERNELS.values() for name in names]
    assert sorted([*kernels, "handover"]) == sorted(OPERATIONS)


def test_an_operation_without_a_kernel_is_not_skipped():
    plan = lower(Request(NETWORK, 1))
    unheard = Command("unheard", writes=plan.commands[0].writes)
    with pytest.raises(KeyError, match="unheard"):
        program.Program(plan.edited([unheard]), PackedWeights(NETWORK, (), False))
