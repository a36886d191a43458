"""What a kernel is given on any device: the records of its operands and of the lines."""

from typing import NamedTuple

# What a product's operands are. EXACT_PAIRS and QUADS are for the whole numbers of 8-bit models.
# A GPU reads weights where they lie in the network's vector, as they are or TRANSPOSED.
FLOAT32, ROUNDED_PAIRS, EXACT_PAIRS, QUADS, TRANSPOSED = range(5)


class Operand(NamedTuple):
    """A view in memory, cut to the steps being worked on. Strides are in bytes.

    A plane has steps x lines rows. The view that was cut has `total` steps, and this part starts
    at its step `first`. A line `width` pixels wide fills width // divisor of them; the rest is
    padding, with finite values and zero derivatives.

    Packed weights have `steps` rows, with their bias at `address + plane_stride` and their 8-bit
    scales one `stride` further. A gradient's bias row is at the same place, if that is not 0.
    In pairs and quads, two or four rows of weights share the place of one, and a row of units lies
    one `stride` behind the scales; see `cpu/integers.py`.
    """

    address: int = 0
    planes: int = 1
    plane_stride: int = 0
    steps: int = 0
    lines: int = 1
    stride: int = 0
    columns: int = 0
    first: int = 0
    total: int = 0
    divisor: int = 0
    format: int = FLOAT32


class Line(NamedTuple):
    """One line of a micro-batch. `noise` is the address of its generator's state."""

    width: int
    pixels: int
    noise: int
    minstd: int
    seed: int
    labels: int
    label_count: int
    scratch: int
