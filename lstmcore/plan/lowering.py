"""The naive plan of a network.

Every layer has its own input, result and derivative buffers, all zeroed at the start, and every
edge between layers is an addition. The passes make it fast; this file only has to make it right.
"""

from dataclasses import replace
from typing import Any

from lstmcore.network import layers
from lstmcore.plan.builder import Builder
from lstmcore.plan.commands import (
    ACTIVATION_CODES,
    ONE,
    SHARE_RANGE,
    Block,
    Command,
    Plan,
    Size,
    View,
    X,
    Y,
)
from lstmcore.plan.request import Request, pixels_per_step

SCORES = ("loss", "squared_error", "large_errors", "suspicious")
_AXES = {"x": X, "y": Y}


def lower(request: Request) -> Plan:
    """Translate a network, layer by layer."""
    return _Lowering(request).plan()


class _Lowering(Builder):
    """Each method emits a layer's forward and backward commands, and returns its result."""

    def plan(self) -> Plan:
        network = self.request.network
        steps = Size(network.x_reduction)
        value = image = self.new("image", self.request.height, steps, network.input.depth)
        for index, layer in enumerate(network.layers, 1):
            self.label = f"{index}."
            value = self.layer(layer, value)
        floats = (buffer for buffer in self.buffers.values() if not buffer.narrow)
        zeroing = [Command("zero", writes=(buffer.whole,)) for buffer in floats]
        accept = Command("accept", writes=(image,))
        commands = *zeroing, accept, *self.noise, *self.forward, *reversed(self.backward)
        return Plan(self.buffers, ()).edited(commands)

    def layer(self, layer: layers.Layer, value: View) -> View:
        match layer:
            case layers.Series():
                for child in layer.layers:
                    value = self.layer(child, value)
                return value
            case layers.Parallel():
                return self.parallel(layer, value)
            case layers.Reversed():
                axis = _AXES[layer.axis]
                return self.mirror(self.layer(layer.layer, self.mirror(value, axis)), axis)
            case layers.Dense():
                return self.dense(layer, self.edge(value))
            case layers.Tiling():
                return self.tiling(layer, self.edge(value))
            case layers.Lstm():
                return self.lstm(layer, self.edge(value))
            case layers.Lstm2d():
                return self.lstm_2d(layer, self.edge(value))
            case layers.SoftmaxLstm():
                return self.softmax_lstm(layer, self.dropout(self.edge(value)))
            case layers.Output():
                return self.output(self.dropout(self.edge(value)))
        raise TypeError(f"no lowering for {type(layer).__name__}")

    def parallel(self, layer: layers.Parallel, value: View) -> View:
        inputs = [self.edge(value) for _ in layer.branches]
        fork, results = len(self.forward), []
        for number, branch in enumerate(layer.branches):
            with self.in_branch(fork, number):
                results.append(self.layer(branch, inputs[number]))
        joined = self.like("joined", results[0], sum(result.columns for result in results))
        column = 0
        for result in results:
            part = joined._replace(column=column, columns=result.columns)
            self.linear("add", "add", result, part, accumulates=1)
            column += result.columns
        return joined

    def dense(self, layer: layers.Dense, value: View) -> View:
        sums, block = self.affine(self.patches(layer, value) if layer.convolves else value)
        result = self.like("out", sums)
        softmax = layer.activation == "softmax"
        operation = "softmax" if softmax else "activate"
        code = 0 if softmax else ACTIVATION_CODES.index(layer.activation)
        self.run(self.command(operation, (sums,), (result,), self.scaled(block), activation=code))
        if self.learns(sums):
            operands = (result, self.d(result)), (self.d(sums),)
            self.back(self.command(f"{operation}_back", *operands, activation=code))
        return result

    def patches(self, layer: layers.Dense, value: View) -> View:
        window: dict[str, Any] = {"height": layer.height, "width": layer.width}
        # At most this many window elements lie above or below a column, and beside the image.
        above = value.columns * layer.width * (layer.height // 2) * (layer.height // 2 + 1)
        beside = value.columns * layer.height * (layer.width // 2) * (layer.width // 2 + 1)
        draws = Size(
            above * value.steps.per_unit, above * value.steps.fixed + value.planes * beside
        )
        noise = self.new("noise", 1, draws, 1)
        divisor = pixels_per_step(self.request.network, value)
        image: dict[str, Any] = {"planes": value.planes, "depth": value.columns, "divisor": divisor}
        draw = self.command("noise", (), (noise,), **window, **image)
        self.noise.append(replace(draw, branch=None))  # All are drawn first, in Tesseract's order.
        result = self.like("patches", value, value.columns * layer.height * layer.width)
        self.run(self.command("patches", (value, noise), (result,), **window))
        if self.learns(value):
            self.back(self.command("patches_back", (self.d(result),), (self.d(value),), **window))
        return result

    def tiling(self, layer: layers.Tiling, value: View) -> View:
        tile: dict[str, Any] = {"height": layer.height, "width": layer.width}
        planes = value.planes // layer.height
        steps = Size(value.steps.per_unit // layer.width, value.steps.fixed)
        value = value._replace(planes=planes * layer.height)
        if isinstance(layer, layers.Reconfig):
            result = self.new("out", planes, steps, value.columns * layer.height * layer.width)
            return self.linear("fold", "fold_back", value, result, **tile)
        result = self.new("out", planes, steps, value.columns)
        winners = self.new("winners", *result.shape, narrow=True)
        self.run(self.command("pool", (value,), (result, winners), **tile))
        if self.learns(value):
            self.back(
                self.command("pool_back", (self.d(result), winners), (self.d(value),), **tile)
            )
        return result

    def states(self, sums: View, size: int) -> tuple[View, View, View]:
        return self.like("gates", sums), self.like("cells", sums, size), self.like("h", sums, size)

    def lstm(self, layer: layers.Lstm, value: View) -> View:
        axis, reverse = _AXES[layer.axis], layer.reverse
        if layer.summarise and axis == X and not reverse:
            # Lines end at different steps, but all begin at step 0: finish there instead.
            value, reverse = self.mirror(value, X), True
        sums, block = self.affine(value)
        _, cells, h = states = self.states(sums, layer.size)
        rows = Block(block.matrix, block.rows, layer.size)
        way: dict[str, Any] = {"axis": axis, "reverse": int(reverse)}
        self.run(self.command("recur", (sums,), states, (rows,), **way))
        if self.learns(sums):
            carry = self.like("carry", cells.part(axis, ONE))
            updates = self.trains(block.matrix)
            writes = self.d(sums), self.d(h), carry
            command = self.command("recur_back", states, writes, (rows.backward,), **way)
            command = command.with_parameters(updates=int(updates))
            self.back(replace(command, gradient=rows if updates else None))
        return self.summary(h, axis, not reverse) if layer.summarise else h

    def summary(self, h: View, axis: int, at_end: bool) -> View:
        final = h.part(axis, ONE, at_end)
        result = self.like("summary", final)
        told: dict[str, Any] = {"accumulates": 1, "axis": axis, "sources": 1, "at_end": int(at_end)}
        self.run(self.command("gather", (final,), (result,), **told))
        if self.learns(h):
            self.back(self.command("gather", (self.d(result),), (self.d(h),), **told))
        return result

    def lstm_2d(self, layer: layers.Lstm2d, value: View) -> View:
        sums, block = self.affine(value)
        gates, cells, h = states = self.states(sums, layer.size)
        axis = _AXES[layer.axis]
        first = Block(block.matrix, block.rows, layer.size)
        second = first._replace(row=block.rows + layer.size)
        left, above = (first, second) if axis == X else (second, first)
        self.run(self.command("recur_2d", (sums,), states, (left, above), axis=axis))
        if self.learns(sums):
            writes = self.d(sums), self.d(h), self.like("carry", cells)
            weights = left.backward, above.backward
            self.back(
                self.command("recur_2d_back", (gates, cells), writes, weights, axis=axis),
                *self.recurrent_update(h, sums, left, X),
                *self.recurrent_update(h, sums, above, Y),
            )
        return h

    def softmax_lstm(self, layer: layers.SoftmaxLstm, value: View) -> View:
        sums, block = self.affine(value)
        gates, cells, h = states = self.states(sums, layer.size)
        fed = Block(block.matrix, block.rows, layer.feedback)
        rows = Block(block.matrix, block.rows + layer.feedback, layer.size)
        head = Block(next(self.matrices), 0, layer.size, bias=True)
        result = self.like("probabilities", h, layer.classes)
        feedback = self.like("feedback", h, layer.feedback)
        blocks, binary = (fed, rows, head), int(layer.binary)
        writes = *states, feedback, result
        self.run(self.command("recur_softmax", (sums,), writes, blocks, binary=binary))
        if self.request.blank is not None:
            carry = self.like("carry", cells.part(X, ONE))
            changes = self.d(sums), self.d(result), self.d(h), self.d(feedback), carry
            weights = tuple(each.backward for each in blocks)
            saved = gates, cells, result
            self.back(
                self.command("recur_softmax_back", saved, changes, weights, binary=binary),
                *self.recurrent_update(feedback, sums, fed, X),
                *self.recurrent_update(h, sums, rows, X),
                *self.update(h, result, head),
            )
        return self.finish(result, result)

    def dropout(self, value: View) -> View:
        dropped = round(self.request.dropout * SHARE_RANGE)
        if not dropped:
            return value
        return self.linear("dropout", "dropout", value, self.like("kept", value), dropped=dropped)

    def output(self, value: View) -> View:
        sums, block = self.affine(value)
        result = self.like("probabilities", sums)
        self.run(self.command("softmax", (sums,), (result,), self.scaled(block)))
        return self.finish(result, sums)

    def finish(self, probabilities: View, sums: View) -> View:
        """Hand over the results. The loss's derivative is taken with respect to `sums`."""
        if self.request.blank is None:
            self.run(self.command("handover", (probabilities,), ()))
            return probabilities
        scores, errors = self.new("scores", 1, ONE, len(SCORES)), self.d(sums)
        told: dict[str, Any] = {
            "plain": int(self.request.network.loss == "plain"),
            "blank": self.request.blank,
        }
        self.run(self.command("loss", (probabilities,), (errors, scores), **told))
        self.run(self.command("handover", (probabilities, scores), (errors,)))
        return probabilities
