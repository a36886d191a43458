"""Layer records: Tesseract's own tree of a network, to and from bytes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lstmcore.network.network import MAX_LAYERS
from lstmcore.network.vgsl import MAX_NESTING
from lstmcore.tessformat.binary import Reader, pack, pack_matrix, pack_string, pack_vector

DENSE = {
    "Tanh": "tanh",
    "Logistic": "logistic",
    "Relu": "relu",
    "Linear": "linear",
    "LinTanh": "symmetric_clip",
    "LinLogistic": "positive_clip",
    "Softmax": "softmax",
    "SoftmaxNoCTC": "softmax",
}
PARALLEL = {
    "Parallel": "list",
    "Replicated": "replicated",
    "ParBidiLSTM": "bidirectional",
    "Par2dLSTM": "quad",
    "DepParUDLSTM": "list",
}
WRAPPERS = ("RTLReversed", "TTBReversed", "XYTranspose")
SOFTMAX_LSTMS = ("LSTMSoftmax", "LSTMBinarySoftmax")
LSTMS = ("LSTM", "SummLSTM", *SOFTMAX_LSTMS)
_CONTAINERS = ("Series", *PARALLEL, *WRAPPERS)
_NUMBER_COUNTS = {"Input": 5, "Convolve": 2, "Maxpool": 2, "Reconfig": 2} | dict.fromkeys(LSTMS, 1)

LEARNING_RATE = 0.001  # What stock models store; only lstmtraining reads it.
_TRAINING = 1
_LAYER_RATES, _LAYER_ADAM = 64, 128
_INT8, _ADAM, _CURRENT_FORMAT = 1, 4, 128

# One layer of ours takes up to three records, and one layer of a spec up to five levels.
_MAX_RECORDS = 3 * MAX_LAYERS
_MAX_DEPTH = MAX_NESTING + 8


class Block(NamedTuple):
    """One matrix: a row for each output, the bias last. An 8-bit one has a scale for each row."""

    values: np.ndarray
    scales: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Record:
    """A layer: its type, its depths, its integers in file order, its matrices and its children."""

    kind: str
    inputs: int
    outputs: int
    numbers: tuple[int, ...] = ()
    blocks: tuple[Block, ...] = ()
    children: tuple[Record, ...] = ()

    def all_blocks(self) -> Iterator[Block]:
        """Yield the matrices of the whole subtree in file order."""
        yield from self.blocks
        for child in self.children:
            yield from child.all_blocks()


def read_record(reader: Reader) -> Record:
    """Read a tree of records, skipping the optimiser's state of a checkpoint."""
    return _TreeReader(reader).record(0)


def pack_record(record: Record) -> bytes:
    """Serialise a tree with the flags of a stock model, so that lstmtraining can go on from it."""
    size = sum(block.values.size for block in record.all_blocks())
    parts = [
        pack("b", 0),
        pack_string(record.kind),
        pack("bbiiii", 0, 0, _LAYER_RATES | _LAYER_ADAM, record.inputs, record.outputs, size),
        pack_string(record.kind),
        pack("i" * len(record.numbers), *record.numbers),
        *map(_pack_block, record.blocks),
    ]
    children = b"".join(map(pack_record, record.children))
    if record.kind in _CONTAINERS:
        rates = np.full(len(record.children), LEARNING_RATE)
        children = pack("I", len(rates)) + children + pack_vector(rates, "<f4")
    return b"".join(parts) + children


def _pack_block(block: Block) -> bytes:
    mode = _CURRENT_FORMAT | _ADAM
    if block.scales is None:
        return pack("B", mode) + pack_matrix(block.values, "<f8")
    scales = pack_vector(block.scales, "<f8")
    return pack("B", mode | _INT8) + pack_matrix(block.values, "i1") + scales


class _TreeReader:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.records = 0

    def record(self, depth: int) -> Record:
        reader = self.reader
        self.records += 1
        if depth > _MAX_DEPTH or self.records > _MAX_RECORDS:
            raise reader.fault(f"over {_MAX_RECORDS:,} layers, or nested over {_MAX_DEPTH} deep")
        if reader.fields("b") != (0,):
            raise reader.fault("a layer type that is not given by name")
        kind = reader.string()
        state, _, flags, inputs, outputs, _ = reader.fields("bbiiii")
        reader.blob()  # The layer's name.
        numbers = reader.fields("i" * _NUMBER_COUNTS.get(kind, 0))
        blocks: list[Block] = []
        children: list[Record] = []
        if kind in _CONTAINERS:
            children = [self.record(depth + 1) for _ in range(reader.count())]
            if not children or (kind in WRAPPERS and len(children) > 1):
                raise reader.fault(f"a {kind} layer with {len(children)} children")
            if flags & _LAYER_RATES:
                reader.vector("<f4")
        elif kind in DENSE or kind in LSTMS:
            blocks = [self.block(state) for _ in range(4 if kind in LSTMS else 1)]
            if kind == "LSTM" and numbers[0] == inputs + 2 * len(blocks[0].values):
                blocks.append(self.block(state))
            if kind in SOFTMAX_LSTMS:
                children = [self.record(depth + 1)]
        elif kind not in _NUMBER_COUNTS:
            raise reader.fault(f"the unknown layer type {kind[:30]!r}")
        return Record(kind, inputs, outputs, numbers, tuple(blocks), tuple(children))

    def block(self, state: int) -> Block:
        reader = self.reader
        (mode,) = reader.fields("B")
        if not mode & _CURRENT_FORMAT:
            raise reader.fault("a matrix in a format that Tesseract 5 does not read")
        if mode & _INT8:
            values, scales = reader.matrix("i1"), reader.vector("<f8")
            if len(scales) < len(values):
                raise reader.fault("fewer scales than rows")
            return Block(values, scales[: len(values)])
        block = Block(reader.matrix("<f8"))
        if state == _TRAINING:
            for _ in range(2 if mode & _ADAM else 1):
                reader.matrix("<f8")
        return block
