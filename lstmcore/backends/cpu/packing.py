"""Weights in the order in which the product kernel reads them."""

from collections.abc import Iterable

import numpy as np

from lstmcore.backends.cpu.integers import BYTE_OFFSET, round_columns
from lstmcore.backends.cpu.operands import EXACT_PAIRS, FLOAT32, QUADS, ROUNDED_PAIRS, Operand
from lstmcore.backends.cpu.panels import PANEL
from lstmcore.backends.cpu.products import MAX_PAIRED_DEPTH
from lstmcore.backends.cpu.target import pair_product, quad_product
from lstmcore.jit import helper, kernel
from lstmcore.network.network import Network
from lstmcore.plan.commands import CACHE_LINE, Block

SLACK = 1024  # bytes; a vector load may reach this far past the end of the data


def aligned_bytes(count: int) -> np.ndarray:
    """Allocate zeroed memory that starts on a cache line and has slack behind it."""
    raw = np.zeros(count + CACHE_LINE + SLACK, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][:count]


def aligned_floats(count: int) -> np.ndarray:
    return aligned_bytes(4 * count).view(np.float32)


@helper
def _to_panels(values: np.ndarray, transposed: bool, panels: np.ndarray) -> None:
    columns = len(values) if transposed else values.shape[1]
    for left in range(0, columns, PANEL):
        panel, width = panels[left // PANEL], min(PANEL, columns - left)
        for depth in range(len(panel)):
            target = panel[depth]
            if transposed:
                for column in range(width):
                    target[column] = values[np.uint64(left + column), depth]
            else:
                source = values[depth, left:]
                for column in range(width):
                    target[column] = source[column]


@kernel
def _pack(
    values: np.ndarray, transposed: bool, panels: np.ndarray, units: int, format: int
) -> None:
    """Cut rows of weights into panels. Pairs fill the first half of each."""
    _to_panels(values, transposed, panels)
    for index in range(len(panels) if format in (ROUNDED_PAIRS, EXACT_PAIRS) else 0):
        rows = int(panels.ctypes.data) + index * panels.strides[0], 4 * PANEL
        own, exact = units + 4 * PANEL * index, int(format == EXACT_PAIRS)
        round_columns((*rows, 0), panels.shape[1], 1, PANEL, rows, own, 0, exact)


def _to_quads(panels: np.ndarray, units: np.ndarray) -> None:
    """Turn panels of whole numbers into quads, which fill the first quarter of each panel."""
    whole = np.pad(panels.astype(np.int8), ((0, 0), (0, -panels.shape[1] % 4), (0, 0)))
    quads = whole.reshape(len(panels), -1, 4, PANEL).swapaxes(2, 3).copy()
    panels[:, : quads.shape[1]] = quads.view(np.float32)[..., 0]
    units.view(np.int32)[:] = -BYTE_OFFSET * whole.sum(axis=1).ravel()


class PackedWeights:
    """Each block as panels of PANEL columns, then its bias, its scales and its units."""

    def __init__(self, network: Network, blocks: Iterable[Block], int8: bool) -> None:
        self.network, self._int8 = network, int8
        self.blocks = {block: self._allocate(block) for block in blocks}

    def _shape(self, block: Block) -> tuple[int, int]:
        outputs = self.network.matrices[block.matrix].outputs
        return (outputs, block.rows) if block.transposed else (block.rows, outputs)

    def format(self, block: Block) -> int:
        """Choose the fastest operands that the block and the processor allow."""
        if pair_product() is None or self._shape(block)[0] > MAX_PAIRED_DEPTH:
            return FLOAT32
        if self._int8:
            return QUADS if quad_product() else EXACT_PAIRS
        return ROUNDED_PAIRS if block.int16 else FLOAT32

    def _allocate(self, block: Block) -> np.ndarray:
        depth, columns = self._shape(block)
        panels = -(-columns // PANEL)
        return aligned_floats((depth + 3) * panels * PANEL).reshape(depth + 3, panels * PANEL)

    def operand(self, block: Block) -> Operand:
        (depth, columns), memory = self._shape(block), self.blocks[block]
        stride = memory.strides[0]
        format = self.format(block)
        return Operand(
            memory.ctypes.data, 1, depth * stride, depth, 1, stride, columns, format=format
        )

    def pack(self, block: Block, weights: np.ndarray, scales: np.ndarray | None = None) -> None:
        """Copy in one block of float weights, or of 8-bit ones with their scales."""
        matrix, memory = self.network.matrices[block.matrix], self.blocks[block]
        values = matrix.of(weights)[block.row : block.row + block.rows]
        values = np.require(values, np.float32, ("C", "W"))  # The kernel is compiled for one kind.
        (depth, columns), format = self._shape(block), self.format(block)
        panels, units = memory[:depth].reshape(-1, depth, PANEL), memory[depth + 2]
        _pack(values, block.transposed, panels, units.ctypes.data, format)
        if format == QUADS:
            _to_quads(panels, units)
        if block.bias:
            memory[depth, :columns] = matrix.of(weights)[-1]
        if scales is not None:  # Inputs count in 127ths, and so must the bias's input of 1.
            memory[depth] *= 127
            memory[depth + 1, :columns] = scales[matrix.columns] / 127
