"""From Tesseract's records to our layer tree and flat weights."""

import numpy as np

from lstmcore.errors import LstmcoreError
from lstmcore.network import layers
from lstmcore.network.layers import Axis, Layer, ShapeError
from lstmcore.network.network import Network
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import Quantised, dequantise
from lstmcore.tessformat.binary import Malformed
from lstmcore.tessformat.records import DENSE, LSTMS, PARALLEL, SOFTMAX_LSTMS, Block, Record


def network_of(root: Record) -> Network:
    """Find the network of a record tree. It must be one that a spec can build."""
    records = [root]
    while records[0].kind == "Series":  # `[1,36,0,1[A B] C]` nests the input.
        records[:1] = records[0].children
    try:
        if records[0].kind != "Input":
            raise ShapeError("it does not begin with an input")
        batch, height, width, depth, _ = records[0].numbers
        source = layers.Input(height, width, depth, max(batch, 1))
        network = Network(source, _sequence(records[1:], transposed=False, final=True))
        if parse_spec(str(network), network.classes) != network:
            raise ShapeError("no spec builds it")
    except (ShapeError, LstmcoreError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise Malformed(f"the network is damaged or is not supported ({cause})") from error
    return network


def weights_of(root: Record, network: Network) -> tuple[np.ndarray, Quantised | None]:
    """Gather the real weights and, for an 8-bit model, the rounded ones."""
    blocks = list(root.all_blocks())
    expected = [
        (matrix.outputs // matrix.gates, matrix.inputs + 1)
        for matrix in network.matrices
        for _ in range(matrix.gates)
    ]
    if [block.values.shape for block in blocks] != expected:
        raise Malformed("the network is damaged (its matrices do not fit its layers)")
    scales = [block.scales for block in blocks if block.scales is not None]
    with np.errstate(over="ignore", invalid="ignore"):  # Model.flaw reports what is not finite.
        if not scales:
            return _flatten(blocks, network, np.float32), None
        if len(scales) < len(blocks):
            raise Malformed("the network is damaged (it mixes float and 8-bit matrices)")
        quantised = Quantised(_flatten(blocks, network, np.int8), np.concatenate(scales))
        return dequantise(network, quantised), quantised


def _flatten(blocks: list[Block], network: Network, dtype: type) -> np.ndarray:
    flat: np.ndarray = np.empty(network.size, dtype)
    remaining = iter(blocks)
    for matrix in network.matrices:
        for gate in np.hsplit(matrix.of(flat), matrix.gates):
            gate[:] = next(remaining).values.T
    return flat


def _sequence(records: list[Record], transposed: bool, final: bool) -> tuple[Layer, ...]:
    found: list[Layer] = []
    remaining = iter(records)
    for record in remaining:
        if record.kind == "Convolve" and not transposed:
            found.append(_convolution(record, next(remaining, record)))
        else:
            found.append(_layer(record, transposed, final and record is records[-1]))
    return tuple(found)


def _convolution(gather: Record, dense: Record) -> Layer:
    if dense.kind not in DENSE or min(gather.numbers) < 0:
        raise ShapeError("a convolution lacks its window or its weights")
    width, height = (2 * half + 1 for half in gather.numbers)
    return layers.Dense(DENSE[dense.kind], len(dense.blocks[0].values), height, width)


def _layer(record: Record, transposed: bool, final: bool = False) -> Layer:
    """Translate a record. `transposed`: x and y are swapped here. `final`: nothing follows."""
    kind = record.kind
    along: Axis = "y" if transposed else "x"
    across: Axis = "x" if transposed else "y"
    if kind == "Series":
        found = _sequence(list(record.children), transposed, final)
        return layers.Series(found) if len(found) > 1 else found[0]
    if kind in PARALLEL:
        return _parallel(kind, tuple(_layer(child, transposed) for child in record.children))
    if kind == "XYTranspose":
        return _layer(record.children[0], not transposed)
    if kind in ("RTLReversed", "TTBReversed"):
        axis = along if kind == "RTLReversed" else across
        return layers.reverse(axis, _layer(record.children[0], transposed))
    if kind in LSTMS:
        return _lstm(record, along)
    if kind in DENSE:
        size = len(record.blocks[0].values)
        if final and DENSE[kind] == "softmax":
            return layers.Output(size, "ctc" if kind == "Softmax" else "plain")
        return layers.Dense(DENSE[kind], size)
    if kind in ("Maxpool", "Reconfig") and not transposed and min(record.numbers) > 0:
        width, height = record.numbers
        return (layers.Maxpool if kind == "Maxpool" else layers.Reconfig)(height, width)
    raise ShapeError(f"a {kind} layer is out of place")


def _lstm(record: Record, axis: Axis) -> Layer:
    size = len(record.blocks[0].values)
    if record.kind in SOFTMAX_LSTMS:
        return layers.SoftmaxLstm(size, record.outputs, record.kind == "LSTMBinarySoftmax")
    if len(record.blocks) == 5:
        return layers.Lstm2d(size, axis)
    return layers.Lstm(size, axis, summarise=record.kind == "SummLSTM")


def _parallel(kind: str, branches: tuple[Layer, ...]) -> Layer:
    first = branches[0]
    if len(branches) == 1:
        return first
    shorthand = None
    if PARALLEL[kind] == "replicated":
        shorthand = layers.Parallel((first,) * len(branches), "replicated")
    elif PARALLEL[kind] == "bidirectional" and isinstance(first, layers.Lstm):
        shorthand = layers.bidirectional(first)
    elif PARALLEL[kind] == "quad" and isinstance(first, layers.Lstm2d):
        shorthand = layers.quad(first.size, first.axis)
    return shorthand if shorthand and shorthand.branches == branches else layers.Parallel(branches)
