"""From our layer tree and flat weights to the records that Tesseract's own builder would make."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lstmcore.model.model import Model
from lstmcore.network import layers
from lstmcore.network.layers import Layer, Shape
from lstmcore.tessformat.records import DENSE, PARALLEL, Block, Record

# Where several record types mean the same, the first one is written.
_DENSE_KINDS = {activation: kind for kind, activation in reversed(DENSE.items())}
_PARALLEL_KINDS = {form: kind for kind, form in reversed(PARALLEL.items())}


def records_of(model: Model) -> Record:
    """Build the record tree of a model, with 8-bit matrices if it has them."""
    source = model.network.input
    # Tesseract scales the line to the input's `inputs` rows before it looks at the shape.
    rows = source.depth if source.height == 1 else source.height
    numbers = (source.batch, source.height, source.width, source.depth, 0)
    body = _Builder(_blocks(model)).sequence(model.network.layers, source.shape)
    return _series([Record("Input", rows, source.depth, numbers), *body])


def _blocks(model: Model) -> Iterator[tuple[Block, ...]]:
    """Yield the gates of each matrix."""
    rounded = model.quantised
    for matrix in model.network.matrices:
        gates = np.split(matrix.of(rounded.values if rounded else model.weights).T, matrix.gates)
        if rounded:
            scales = np.split(rounded.scales[matrix.columns], matrix.gates)
            yield tuple(map(Block, gates, scales, strict=True))
        else:
            yield tuple(map(Block, gates))


class _Builder:
    """Translates layers in the order of the spec, taking their matrices as it goes."""

    def __init__(self, matrices: Iterator[tuple[Block, ...]]) -> None:
        self.matrices = matrices

    def sequence(self, members: Sequence[Layer], shape: Shape) -> list[Record]:
        records = []
        for layer in members:
            records.append(self.record(layer, shape))
            shape = layer.output(shape)
        return records

    def record(self, layer: Layer, shape: Shape, transposed: bool = False) -> Record:
        """Translate a layer. `transposed`: an enclosing record has swapped x and y."""
        if not transposed and _runs_down_columns(layer):
            return _wrapped("XYTranspose", self.record(layer, shape, transposed=True))
        depths = shape.depth, layer.output(shape).depth
        match layer:
            case layers.Series():
                return _series(self.sequence(layer.layers, shape))
            case layers.Parallel():
                branches = tuple(self.record(each, shape, transposed) for each in layer.branches)
                return Record(_PARALLEL_KINDS[layer.form], *depths, children=branches)
            case layers.Reversed():
                kind = "RTLReversed" if (layer.axis == "x") != transposed else "TTBReversed"
                return _wrapped(kind, self.record(layer.layer, shape, transposed))
            case layers.Tiling():
                kind = "Maxpool" if isinstance(layer, layers.Maxpool) else "Reconfig"
                return Record(kind, *depths, (layer.width, layer.height))
            case layers.Dense():
                dense = self.dense(_DENSE_KINDS[layer.activation])
                halves = layer.width // 2, layer.height // 2
                gather = Record("Convolve", shape.depth, dense.inputs, halves)
                return _series([gather, dense]) if layer.convolves else dense
            case layers.Output():
                return self.dense("Softmax" if layer.loss == "ctc" else "SoftmaxNoCTC")
            case layers.Lstm():
                lstm = self.lstm("SummLSTM" if layer.summarise else "LSTM", *depths)
                return _wrapped("RTLReversed", lstm) if layer.reverse else lstm
            case layers.Lstm2d():
                return self.lstm("LSTM", *depths)
            case layers.SoftmaxLstm():
                lstm = self.lstm("LSTMBinarySoftmax" if layer.binary else "LSTMSoftmax", *depths)
                return replace(lstm, children=(self.dense("Softmax"),))
        raise TypeError(f"Tesseract has no record for {layer!r}")

    def dense(self, kind: str) -> Record:
        blocks = next(self.matrices)
        outputs, columns = blocks[0].values.shape
        return Record(kind, columns - 1, outputs, blocks=blocks)

    def lstm(self, kind: str, inputs: int, outputs: int) -> Record:
        gates = next(self.matrices)
        return Record(kind, inputs, outputs, (gates[0].values.shape[1] - 1,), gates)


def _runs_down_columns(layer: Layer) -> bool:
    if isinstance(layer, layers.Parallel) and layer.form in ("bidirectional", "quad"):
        layer = layer.branches[0]
    return isinstance(layer, layers.Lstm | layers.Lstm2d) and layer.axis == "y"


def _series(records: Sequence[Record]) -> Record:
    if len(records) == 1:  # Tesseract aborts on a series of one.
        return records[0]
    return Record("Series", records[0].inputs, records[-1].outputs, children=tuple(records))


def _wrapped(kind: str, child: Record) -> Record:
    return Record(kind, child.inputs, child.outputs, children=(child,))
