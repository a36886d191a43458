"""A whole network: an input, its layers, and where each matrix lies in the weight vector."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from lstmcore.network.layers import (
    Dense,
    Input,
    Layer,
    Loss,
    Output,
    Parallel,
    Series,
    Shape,
    ShapeError,
    SoftmaxLstm,
    Tiling,
)

MAX_SIDE = 65_534  # Tesseract stores a matrix's sides, the bias included, as at most 65,535.
MAX_WEIGHTS = 100_000_000
MAX_TILE = 32_767
MAX_LAYERS = 200
MAX_HEIGHT = 1_024
MAX_VARIABLE_HEIGHT = 48  # Tesseract scales taller lines down to this.
MAX_REDUCTION = 8_192


@dataclass(frozen=True)
class Matrix:
    """One component of the weight vector: (inputs + 1) rows by `outputs` columns, bias last.

    An LSTM's `gates` lie side by side (candidate, input, forget, output, second forget), and the
    last `recurrent` of its inputs are fed back. `layer` is the index that `append_index` counts:
    0 is the input. `column` is the number of columns in all earlier matrices.
    """

    name: str
    layer: int
    owner: Layer
    offset: int
    column: int
    inputs: int
    outputs: int
    recurrent: int
    gates: int
    reads_pixels: bool

    @property
    def size(self) -> int:
        return (self.inputs + 1) * self.outputs

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + self.size)

    @property
    def columns(self) -> slice:
        """Its place in a vector that has one value per column of every matrix."""
        return slice(self.column, self.column + self.outputs)

    @property
    def is_output(self) -> bool:
        return self.gates == 1 and isinstance(self.owner, Output | SoftmaxLstm)

    def of(self, vector: np.ndarray) -> np.ndarray:
        """View this matrix in a vector that is laid out like the weights."""
        return vector[self.span].reshape(self.inputs + 1, self.outputs)


class Node(NamedTuple):
    """A layer in its place: the path from the root, and what reaches it."""

    path: tuple[int, ...]
    layer: Layer
    shape: Shape
    pixels: bool


@dataclass(frozen=True)
class Network:
    """A network that Tesseract can run. Building any other raises ShapeError."""

    input: Input
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        check_input(self.input)
        if len(list(islice(self.walk(), MAX_LAYERS + 1))) > MAX_LAYERS:
            raise ShapeError(f"a network may have at most {MAX_LAYERS:,} layers")
        for node in self.walk():
            check_layer(node.layer, node.shape)
        heads = [node for node in self.walk() if isinstance(node.layer, Output | SoftmaxLstm)]
        if len(heads) != 1 or heads[0].layer is not self.head:
            raise ShapeError("the last layer, and no other, must be an output: O1c, O1s, LS or LE")
        if self.size > MAX_WEIGHTS:
            raise ShapeError(f"it has {self.size:,} weights, and the limit is {MAX_WEIGHTS:,}")
        if self.x_reduction > MAX_REDUCTION:
            raise ShapeError(f"it may shrink the width by at most {MAX_REDUCTION:,} times")
        if not self.frames(self.x_reduction * 2, self.tallest_input):
            raise ShapeError(f"it pools more than the {self.tallest_input} rows of its input")

    def walk(self) -> Iterator[Node]:
        """Visit every layer in the order of the spec, containers before their children."""
        return _walk_series((), self.layers, self.input.shape, True, first=1)

    @cached_property
    def matrices(self) -> tuple[Matrix, ...]:
        """The weight matrices in the order of the spec, which is also Tesseract's order."""
        found: list[Matrix] = []
        offset = column = 0
        for path, layer, shape, pixels in self.walk():
            for index, weights in enumerate(layer.weights(shape)):
                label = "output" if isinstance(layer, Output) or index else str(layer)
                name = f"{'.'.join(map(str, path))}:{label}"
                first = pixels and not index
                found.append(Matrix(name, path[0], layer, offset, column, *weights, first))
                offset, column = found[-1].span.stop, found[-1].columns.stop
        return tuple(found)

    @property
    def size(self) -> int:
        return self.matrices[-1].span.stop

    @property
    def head(self) -> Layer | None:
        """The last layer."""
        layer: Layer = Series(self.layers)
        while isinstance(layer, Series):
            if not layer.layers:
                return None
            layer = layer.layers[-1]
        return layer

    @property
    def tallest_input(self) -> int:
        return self.input.height or MAX_VARIABLE_HEIGHT

    @property
    def classes(self) -> int:
        return self.matrices[-1].outputs

    @cached_property
    def loss(self) -> Loss:
        return self.head.loss if isinstance(self.head, Output) else "ctc"

    @cached_property
    def x_reduction(self) -> int:
        """Pixel columns per frame, as far as pooling and reconfiguring set it."""
        return _x_reduction(Series(self.layers))

    @property
    def int8_obstacle(self) -> str | None:
        """Why Tesseract cannot run this network with 8-bit weights, if it cannot."""
        if self.loss == "plain":
            return "Tesseract aborts on an 8-bit model with an O1s output"
        layers = (node.layer for node in self.walk())
        if any(isinstance(layer, Dense) and layer.activation == "softmax" for layer in layers):
            return "Tesseract cannot feed a hidden softmax layer into 8-bit weights"
        return None

    def frames(self, width: int, height: int | None = None) -> int:
        """Count the frames of a scaled line: 0 if it is too small for the network."""
        width = self.input.width or width
        if width < self.x_reduction:
            return 0
        if not self._keeps_rows(self.input.height or height):
            return 0
        return 1 if self._summarises_width else width // self.x_reduction

    @cached_property
    def _summarises_width(self) -> bool:
        return Series(self.layers).output(Shape(None, None, self.input.depth)).width == 1

    @cached_property
    def _keeps_rows(self) -> Callable[[int | None], bool]:
        """Tell, with a cache, whether pooling leaves anything of a line's height."""
        series, depth = Series(self.layers), self.input.depth
        return cache(lambda height: series.output(Shape(height, None, depth)).height != 0)

    def frames_needed(self, labels: np.ndarray) -> int:
        """Count the frames that the codes need: CTC puts a blank between equal neighbours."""
        repeats = np.count_nonzero(labels[1:] == labels[:-1]) if self.loss == "ctc" else 0
        return len(labels) + int(repeats)

    def can_fit(self, labels: np.ndarray, frames: int) -> bool:
        """Tell whether a line of so many frames can be read as these codes."""
        return frames > 2 * len(labels) or frames >= max(self.frames_needed(labels), 1)

    def __str__(self) -> str:
        return f"[{' '.join(map(str, (self.input, *self.layers)))}]"


def check_input(source: Input) -> None:
    """Refuse an input that Tesseract cannot fill."""
    if min(source.batch, source.depth) < 1 or min(source.height, source.width) < 0:
        raise ShapeError("batch and depth must be at least 1, height and width at least 0")
    if source.height != 1 and source.depth not in (1, 3):
        raise ShapeError("the depth must be 1 (grey) or 3 (RGB), unless the height is 1")
    if max(source.height, source.depth) > MAX_HEIGHT or source.width > MAX_REDUCTION:
        raise ShapeError(f"the input may be {MAX_HEIGHT:,} high and {MAX_REDUCTION:,} wide at most")


def check_layer(layer: Layer, shape: Shape) -> None:
    """Refuse a layer that cannot take `shape`, or that Tesseract cannot store or run."""
    if isinstance(layer, Tiling) and min(layer.height, layer.width) < 1:
        raise ShapeError("sizes must be at least 1")
    if isinstance(layer, Tiling) and layer.height * layer.width > MAX_TILE:
        raise ShapeError(f"a tile may have at most {MAX_TILE:,} positions")
    if isinstance(layer, Parallel):
        # The branches must agree at every size, so try a very large image too.
        for tried in (shape, Shape(shape.height or 2**62, 2**62, shape.depth)):
            outputs = [branch.output(tried) for branch in layer.branches]
            if len({(each.height, each.width) for each in outputs}) > 1:
                raise ShapeError("the branches of a parallel layer must shrink the image alike")
    result = layer.output(shape)
    if result.height == 0 or result.width == 0:
        raise ShapeError(
            f"the tile is larger than its input ({shape.height or 'any'} high, "
            f"{shape.width or 'any'} wide); use a smaller one"
        )
    if isinstance(layer, Output | SoftmaxLstm) and shape.height != 1:
        raise ShapeError(
            f"the height here is {shape.height or 'variable'}, and Tesseract would read the rows "
            "one after another; reduce it to 1 first, with Lfys for example"
        )
    for weights in layer.weights(shape):
        if not 0 < min(weights[:2]) <= max(weights.inputs, result.depth) <= MAX_SIDE:
            raise ShapeError(f"Tesseract needs 1 to {MAX_SIDE:,} inputs and outputs in a layer")


def _walk_series(
    path: tuple[int, ...], layers: tuple[Layer, ...], shape: Shape, pixels: bool, first: int = 0
) -> Iterator[Node]:
    for index, layer in enumerate(layers, first):
        for node in _walk(Node((*path, index), layer, shape, pixels)):
            yield node
            pixels = pixels and not node.layer.weights(node.shape)
        shape = layer.output(shape)


def _walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node.layer, Series):
        yield from _walk_series(node.path, node.layer.layers, node.shape, node.pixels)
    else:
        for index, child in enumerate(node.layer.children):
            yield from _walk(node._replace(path=(*node.path, index), layer=child))


def _x_reduction(layer: Layer) -> int:
    if isinstance(layer, Tiling):
        return layer.width
    factors = [_x_reduction(child) for child in layer.children]
    return math.prod(factors) if isinstance(layer, Series) else math.lcm(*factors)
