"""Weights in the order in which the product kernel reads them."""

from collections.abc import Iterable

import numpy as np

from lstmcore.backends.cpu.integers import BYTE_OFFSET, round_columns
from lstmcore.backends.cpu.operands import EXACT_PAIRS, FLOAT32, QUADS, ROUNDED_PAIRS, Operand
from lstmcore.backends.cpu.panels import PANEL
from lstmcore.backends.cpu.products import MAX_PAIRED_DEPTH
from lstmcore.backends.cpu.target import pair_product, quad_product
from lstmcore.jit import kernel
from lstmcore.network.network import Network
from lstmcore.plan.commands import CACHE_LINE, Block

SLACK = 1024  # bytes; a vector load may reach this far past the end of the data


def aligned_bytes(count: int) -> np.ndarray:
    """Allocate zeroed memory that starts on a cache line and has slack behind it."""
    raw = np.zeros(count + CACHE_LINE + SLACK, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][:count]


def aligned_floats(count: int) -> np.ndarray:
    return aligned_bytes(4 * count).view(np.float32)


@kernel
def _to_pairs(address: int, panels: int, depth: int, units: int, exact: int) -> None:
    """Turn panels of weights into pairs, which fill the first half of each panel."""
    for index in range(panels):
        rows, own = (address + 4 * PANEL * depth * index, 4 * PANEL), units + 4 * PANEL * index
        round_columns((*rows, 0), depth, 1, PANEL, rows, own, 0, exact)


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
        values = values.T if block.transposed else values
        depth, columns = values.shape
        whole, rest = divmod(columns, PANEL)
        panels = memory[:depth].reshape(-1, depth, PANEL)
        panels[:whole] = values[:, : whole * PANEL].reshape(depth, whole, PANEL).swapaxes(0, 1)
        panels[whole:, :, :rest] = values[:, whole * PANEL :]
        if (format := self.format(block)) == QUADS:
            _to_quads(panels, memory[depth + 2])
        elif format != FLOAT32:
            start, units = memory.ctypes.data, memory[depth + 2].ctypes.data
            _to_pairs(start, len(panels), depth, units, int(format == EXACT_PAIRS))
        if block.bias:
            memory[depth, :columns] = matrix.of(weights)[-1]
        if scales is not None:  # Inputs count in 127ths, and so must the bias's input of 1.
            memory[depth] *= 127
            memory[depth + 1, :columns] = scales[matrix.columns] / 127
