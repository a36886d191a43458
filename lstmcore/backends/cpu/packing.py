"""Weights in the order in which the product kernel reads them."""

from collections.abc import Iterable

import numpy as np

from lstmcore.backends.cpu.operands import EXACT, ROUNDED, Operand
from lstmcore.backends.cpu.pairs import pair_along_columns
from lstmcore.backends.cpu.products import MAX_PAIRED_DEPTH, PANEL
from lstmcore.backends.cpu.target import pair_product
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
def _pair_panels(address: int, panels: int, depth: int, units: int, exact: int) -> None:
    """Turn panels of weights into pairs, which fill the first half of each panel."""
    for index in range(panels):
        rows, own = (address + 4 * PANEL * depth * index, 4 * PANEL), units + 4 * PANEL * index
        pair_along_columns((*rows, 0), depth, 1, PANEL, rows, own, 0, exact)


class PackedWeights:
    """Each block as panels of PANEL columns, then its bias, its scales and its units."""

    def __init__(self, network: Network, blocks: Iterable[Block], int8: bool) -> None:
        self.network, self._int8 = network, int8
        self.blocks = {block: self._allocate(block) for block in blocks}

    def _shape(self, block: Block) -> tuple[int, int]:
        outputs = self.network.matrices[block.matrix].outputs
        return (outputs, block.rows) if block.transposed else (block.rows, outputs)

    def pairing(self, block: Block) -> int:
        """Tell how a block's products are made from int16, or return 0 if they are not."""
        if pair_product() is None or self._shape(block)[0] > MAX_PAIRED_DEPTH:
            return 0
        return EXACT if self._int8 else ROUNDED * block.int16

    def _allocate(self, block: Block) -> np.ndarray:
        depth, columns = self._shape(block)
        panels = -(-columns // PANEL)
        return aligned_floats((depth + 3) * panels * PANEL).reshape(depth + 3, panels * PANEL)

    def operand(self, block: Block) -> Operand:
        (depth, columns), memory = self._shape(block), self.blocks[block]
        stride = memory.strides[0]
        paired = self.pairing(block)
        return Operand(
            memory.ctypes.data, 1, depth * stride, depth, 1, stride, columns, paired=paired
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
        if pairing := self.pairing(block):
            start, units = memory.ctypes.data, memory[depth + 2].ctypes.data
            _pair_panels(start, len(panels), depth, units, int(pairing == EXACT))
        if block.bias:
            memory[depth, :columns] = matrix.of(weights)[-1]
        if scales is not None:  # Inputs count in 127ths, and so must the bias's input of 1.
            memory[depth] *= 127
            memory[depth + 1, :columns] = scales[matrix.columns] / 127
