"""The size of a line once it is scaled for a network. Checking lines needs this, but no kernel."""

from typing import Protocol

from numpy import float32

from lstmcore.network.network import MAX_VARIABLE_HEIGHT

# Leptonica scales by these factors through halving the image so many times.
HALVINGS = {0.5: 1, 0.25: 2, 0.125: 3, 0.0625: 4}


class InputShape(Protocol):
    """What a network takes. A height of 0 is variable; 1 feeds columns of `depth` pixels."""

    @property
    def height(self) -> int: ...

    @property
    def depth(self) -> int: ...


def scale_factor(height: int, input_shape: InputShape) -> float:
    """Return the factor by which a line of this height is scaled."""
    target = input_shape.depth if input_shape.height == 1 else input_shape.height
    return float(float32(target or min(height, MAX_VARIABLE_HEIGHT)) / float32(height))


def scaled_size(width: int, height: int, input_shape: InputShape) -> tuple[int, int]:
    """Return the width and height of `prepare.scale_line`'s result."""
    return size_after(width, height, scale_factor(height, input_shape))


def size_after(width: int, height: int, factor: float) -> tuple[int, int]:
    """Return the width and height that `scaling.scale` gives."""
    single = float32(factor)
    if halvings := HALVINGS.get(float(single)):
        return max(width >> halvings, 1), max(height >> halvings, 1)
    return max(int(float(single * width) + 0.5), 1), max(int(float(single * height) + 0.5), 1)
