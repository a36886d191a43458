"""Collects the buffers and commands of a naive plan, with their derivatives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from lstmcore.plan.commands import (
    ONE,
    Block,
    Buffer,
    Command,
    Parameters,
    Size,
    View,
    previous_steps,
)
from lstmcore.plan.request import Request


class Builder:
    """What layers are made of. A value has a derivative only if a weight before it trains."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.buffers: dict[str, Buffer] = {}
        self.derivatives: dict[str, View] = {}
        self.noise: list[Command] = []
        self.forward: list[Command] = []
        self.backward: list[Command] = []  # in reverse order
        self.matrices = iter(range(len(request.network.matrices)))
        self.branch: tuple[int, int] | None = None
        self.label = ""

    def new(self, name: str, planes: int, steps: Size, columns: int, narrow: bool = False) -> View:
        unique = name = self.label + name
        count = 1
        while unique in self.buffers:
            count += 1
            unique = f"{name}{count}"
        self.buffers[unique] = Buffer(unique, planes, steps, columns, narrow)
        return self.buffers[unique].whole

    def like(self, name: str, value: View, columns: int = 0) -> View:
        return self.new(name, value.planes, value.steps, columns or value.columns)

    def learns(self, value: View) -> bool:
        return value.buffer in self.derivatives

    def d(self, value: View) -> View:
        """Return the derivative of a value, or of a part of one, and make it if it is new."""
        if not self.learns(value):
            whole = self.buffers[value.buffer].whole
            self.derivatives[value.buffer] = self.like(f"d_{value.buffer.split('.')[-1]}", whole)
        return value.inside(self.derivatives[value.buffer])

    def command(
        self,
        operation: str,
        reads: tuple[View, ...],
        writes: tuple[View, ...],
        weights: tuple[Block, ...] = (),
        **parameters: Any,
    ) -> Command:
        told = Parameters(exact=int(self.request.int8), **parameters)
        return Command(operation, reads, writes, weights, parameters=told, branch=self.branch)

    def run(self, command: Command) -> None:
        self.forward.append(command)

    def back(self, *commands: Command) -> None:
        """Put commands, in this order, before the backward commands of all earlier layers."""
        self.backward += [replace(command, backward=True) for command in reversed(commands)]

    def linear(self, forth: str, back: str, source: View, result: View, **told: Any) -> View:
        """Emit a map without weights whose backward pass needs only the result's derivative."""
        self.run(self.command(forth, (source,), (result,), **told))
        if self.learns(source):
            self.back(self.command(back, (self.d(result),), (self.d(source),), **told))
        return result

    def edge(self, value: View) -> View:
        return self.linear("add", "add", value, self.like("in", value), accumulates=1)

    def mirror(self, value: View, axis: int) -> View:
        return self.linear("mirror", "mirror", value, self.like("mirrored", value), axis=axis)

    @contextmanager
    def in_branch(self, fork: int, number: int) -> Iterator[None]:
        outer = self.branch
        self.branch = outer or (fork, number)  # Only the outermost fork runs side by side.
        yield
        self.branch = outer

    def trains(self, matrix: int) -> bool:
        name = self.request.network.matrices[matrix].name
        return self.request.blank is not None and name not in self.request.frozen

    def update(self, source: View, result: View, block: Block) -> list[Command]:
        if not self.trains(block.matrix):
            return []
        return [replace(self.command("update", (source, self.d(result)), ()), gradient=block)]

    def affine(self, source: View) -> tuple[View, Block]:
        """Multiply by the input rows of the next matrix and add its bias."""
        block = Block(next(self.matrices), 0, source.columns, bias=True)
        result = self.like("sums", source, self.request.network.matrices[block.matrix].outputs)
        self.run(self.command("product", (source,), (result,), (block,)))
        if self.learns(source):
            derivatives = (self.d(result),), (self.d(source),)
            self.back(self.command("product", *derivatives, (block.backward,)))
        self.back(*self.update(source, result, block))
        return result, block

    def scaled(self, block: Block) -> tuple[Block, ...]:
        """Name the weights whose scales an activation needs: only 8-bit sums have any."""
        return (block,) if self.request.int8 else ()

    def recurrent_update(self, state: View, sums: View, block: Block, axis: int) -> list[Command]:
        """Sum the gradient of the rows that multiply the step before."""
        initial = self.like("initial", state.part(axis, ONE))
        before = self.like("before", state)
        gather = previous_steps(self.command("", (), ()), state, initial, before, axis, 0)
        return [gather, *self.update(before, sums, block)] if self.trains(block.matrix) else []
