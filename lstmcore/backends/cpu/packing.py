"""Weights in the order in which the product kernel reads them."""

from collections.abc import Iterable

import numpy as np

from lstmcore.backends.cpu.operands import Operand
from lstmcore.backends.cpu.products import MAX_PAIRED_DEPTH, PANEL
from lstmcore.backends.cpu.target import pair_product
from lstmcore.network.network import Network
from lstmcore.plan.commands import CACHE_LINE, Block

SLACK = 1024  # bytes; a vector load may reach this far past the end of the data


def aligned_bytes(count: int) -> np.ndarray:
    """Allocate zeroed memory that starts on a cache line and has slack behind it."""
    raw = np.zeros(count + CACHE_LINE + SLACK, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][:count]


def aligned_floats(count: int) -> np.ndarray:
    return aligned_bytes(4 * count).view(np.float32)


def _in_pairs(values: np.ndarray) -> np.ndarray:
    """Put each two rows of whole numbers, as int16, into the bits of one row of float32."""
    pairs = np.zeros(((len(values) + 1) // 2, values.shape[1], 2), np.int16)
    pairs[..., 0], pairs[: len(values) // 2, :, 1] = values[::2], values[1::2]
    return pairs.view(np.float32)[..., 0]


class PackedWeights:
    """Each block as panels of PANEL columns, one after the other, then its bias and scales."""

    def __init__(self, network: Network, blocks: Iterable[Block], int8: bool) -> None:
        self.network, self._int8 = network, int8
        self.blocks = {block: self._allocate(block) for block in blocks}

    def _shape(self, block: Block) -> tuple[int, int]:
        outputs = self.network.matrices[block.matrix].outputs
        return (outputs, block.rows) if block.transposed else (block.rows, outputs)

    def _is_paired(self, block: Block) -> bool:
        return self._int8 and pair_product() is not None and block.rows <= MAX_PAIRED_DEPTH

    def _allocate(self, block: Block) -> np.ndarray:
        depth, columns = self._shape(block)
        panels = -(-columns // PANEL)
        return aligned_floats((depth + 2) * panels * PANEL).reshape(depth + 2, panels * PANEL)

    def operand(self, block: Block) -> Operand:
        (depth, columns), memory = self._shape(block), self.blocks[block]
        stride = memory.strides[0]
        paired = self._is_paired(block)
        return Operand(
            memory.ctypes.data, 1, depth * stride, depth, 1, stride, columns, paired=paired
        )

    def pack(self, block: Block, weights: np.ndarray, scales: np.ndarray | None = None) -> None:
        """Copy in one block of float weights, or of 8-bit ones with their scales."""
        matrix, memory = self.network.matrices[block.matrix], self.blocks[block]
        values = matrix.of(weights)[block.row : block.row + block.rows]
        values = values.T if block.transposed else values
        depth, columns = values.shape
        values = _in_pairs(values) if self._is_paired(block) else values
        terms, (whole, rest) = len(values), divmod(columns, PANEL)
        panels = memory[:terms].reshape(-1, terms, PANEL)
        panels[:whole] = values[:, : whole * PANEL].reshape(terms, whole, PANEL).swapaxes(0, 1)
        panels[whole:, :, :rest] = values[:, whole * PANEL :]
        if block.bias:
            memory[depth, :columns] = matrix.of(weights)[-1]
        if scales is not None:  # Inputs count in 127ths, and so must the bias's input of 1.
            memory[depth] *= 127
            memory[depth + 1, :columns] = scales[matrix.columns] / 127
