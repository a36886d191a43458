"""The layers of VGSL as an immutable tree.

A layer tells its output shape and its weight matrices without running, and prints as the spec
that builds it. Tensors are height x width x depth, one line at a time.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Axis = Literal["x", "y"]
Loss = Literal["ctc", "plain"]

ACTIVATIONS = {
    "s": "logistic",
    "t": "tanh",
    "r": "relu",
    "l": "linear",
    "m": "softmax",
    "p": "positive_clip",
    "n": "symmetric_clip",
}
_LETTERS = {name: letter for letter, name in ACTIVATIONS.items()}


class ShapeError(ValueError):
    """A layer cannot take the tensor that it is given."""


@dataclass(frozen=True)
class Shape:
    """The size of a tensor. None is a size that varies from line to line."""

    height: int | None
    width: int | None
    depth: int


class Weights(NamedTuple):
    """The size of one matrix. Its rows are the inputs, then what is fed back, then the bias."""

    inputs: int
    outputs: int
    recurrent: int = 0
    gates: int = 1


@dataclass(frozen=True)
class Input:
    """What a network reads. A height or width of 0 is variable.

    With height 1 and a depth above 1, the image is scaled to `depth` rows and each column of
    pixels is one feature vector. Otherwise depth 1 is grey and depth 3 is RGB.
    """

    height: int
    width: int
    depth: int
    batch: int = 1

    @property
    def shape(self) -> Shape:
        return Shape(self.height or None, self.width or None, self.depth)

    def __str__(self) -> str:
        return f"{self.batch},{self.height},{self.width},{self.depth}"


class Layer:
    """A node of the tree."""

    def output(self, shape: Shape) -> Shape:
        """Return the shape that this layer makes of `shape`, or raise ShapeError."""
        raise NotImplementedError

    def weights(self, shape: Shape) -> tuple[Weights, ...]:
        """Return the layer's own matrices, without those of its children."""
        return ()

    @property
    def children(self) -> tuple[Layer, ...]:
        return ()


@dataclass(frozen=True)
class Dense(Layer):
    """An affine map and an activation, over a window whose border is padded with noise.

    The window's sides are odd. With a 1 x 1 window this is a plain fully connected layer.
    """

    activation: str
    size: int
    height: int = 1
    width: int = 1

    @property
    def convolves(self) -> bool:
        return self.height * self.width > 1

    def output(self, shape: Shape) -> Shape:
        return replace(shape, depth=self.size)

    def weights(self, shape: Shape) -> tuple[Weights, ...]:
        return (Weights(self.height * self.width * shape.depth, self.size),)

    def __str__(self) -> str:
        return f"C{_LETTERS[self.activation]}{self.height},{self.width},{self.size}"


@dataclass(frozen=True)
class Tiling(Layer):
    """A layer that turns each tile into one position. Partial tiles are dropped."""

    height: int
    width: int

    def output(self, shape: Shape) -> Shape:
        height = shape.height and shape.height // self.height
        width = shape.width and shape.width // self.width
        return Shape(height, width, shape.depth)


class Maxpool(Tiling):
    """The largest value of each tile."""

    def __str__(self) -> str:
        return f"Mp{self.height},{self.width}"


class Reconfig(Tiling):
    """Each tile moved into the depth, column by column."""

    def output(self, shape: Shape) -> Shape:
        return replace(super().output(shape), depth=shape.depth * self.height * self.width)

    def __str__(self) -> str:
        return f"S{self.height},{self.width}"


@dataclass(frozen=True)
class Lstm(Layer):
    """An LSTM along one axis. One that summarises keeps only its final step."""

    size: int
    axis: Axis = "x"
    reverse: bool = False
    summarise: bool = False

    def output(self, shape: Shape) -> Shape:
        height, width = shape.height, shape.width
        if self.summarise and self.axis == "y" and height != 0:  # Nothing has no summary.
            height = 1
        if self.summarise and self.axis == "x" and width != 0:
            width = 1
        return Shape(height, width, self.size)

    def weights(self, shape: Shape) -> tuple[Weights, ...]:
        return (Weights(shape.depth + self.size, 4 * self.size, self.size, 4),)

    def __str__(self) -> str:
        return f"L{'r' if self.reverse else 'f'}{self.axis}{'s' * self.summarise}{self.size}"


@dataclass(frozen=True)
class Lstm2d(Layer):
    """An LSTM that runs right and down. It occurs only in the four directions of `quad`.

    Its rows are input, h along `axis`, h along the other axis; a fifth gate forgets along the
    other axis.
    """

    size: int
    axis: Axis = "x"

    def output(self, shape: Shape) -> Shape:
        return replace(shape, depth=self.size)

    def weights(self, shape: Shape) -> tuple[Weights, ...]:
        return (Weights(shape.depth + 2 * self.size, 5 * self.size, 2 * self.size, 5),)

    def __str__(self) -> str:
        return f"L2{'yx' if self.axis == 'x' else 'xy'}{self.size}"


@dataclass(frozen=True)
class Output(Layer):
    """The softmax over the classes, trained by CTC or with label k at frame k."""

    classes: int
    loss: Loss = "ctc"

    def output(self, shape: Shape) -> Shape:
        return replace(shape, depth=self.classes)

    def weights(self, shape: Shape) -> tuple[Weights, ...]:
        return (Weights(shape.depth, self.classes),)

    def __str__(self) -> str:
        return f"O1{'c' if self.loss == 'ctc' else 's'}{self.classes}"


@dataclass(frozen=True)
class SoftmaxLstm(Layer):
    """An LSTM and the output softmax, which is fed back whole or as the bits of its winner.

    The gate matrix has the rows input, feedback, h. The softmax matrix follows it.
    """

    size: int
    classes: int
    binary: bool = False

    @property
    def feedback(self) -> int:
        return (self.classes - 1).bit_length() if self.binary else self.classes

    def output(self, shape: Shape) -> Shape:
        return replace(shape, depth=self.classes)

    def weights(self, shape: Shape) -> tuple[Weights, ...]:
        recurrent = self.feedback + self.size
        gates = Weights(shape.depth + recurrent, 4 * self.size, recurrent, 4)
        return gates, Weights(self.size, self.classes)

    def __str__(self) -> str:
        return f"L{'E' if self.binary else 'S'}{self.size}"


@dataclass(frozen=True)
class Series(Layer):
    """Layers in sequence."""

    layers: tuple[Layer, ...]

    @property
    def children(self) -> tuple[Layer, ...]:
        return self.layers

    def output(self, shape: Shape) -> Shape:
        for layer in self.layers:
            shape = layer.output(shape)
        return shape

    def __str__(self) -> str:
        return f"[{' '.join(map(str, self.layers))}]"


@dataclass(frozen=True)
class Parallel(Layer):
    """Branches that share an input; their outputs are joined along the depth.

    `form` is the spec's shorthand for the branches, and picks Tesseract's record type.
    """

    branches: tuple[Layer, ...]
    form: Literal["list", "replicated", "bidirectional", "quad"] = "list"

    @property
    def children(self) -> tuple[Layer, ...]:
        return self.branches

    def output(self, shape: Shape) -> Shape:
        shapes = [branch.output(shape) for branch in self.branches]
        height = 0 if any(each.height == 0 for each in shapes) else shapes[0].height
        return Shape(height, shapes[0].width, sum(each.depth for each in shapes))

    def __str__(self) -> str:
        first = str(self.branches[0])
        return {
            "list": f"({' '.join(map(str, self.branches))})",
            "replicated": f"R{len(self.branches)}{first}",
            "bidirectional": f"Lb{first[2:]}",
            "quad": first,
        }[self.form]


@dataclass(frozen=True)
class Reversed(Layer):
    """Flip along an axis, run a layer, and flip back."""

    axis: Axis
    layer: Layer

    @property
    def children(self) -> tuple[Layer, ...]:
        return (self.layer,)

    def output(self, shape: Shape) -> Shape:
        return self.layer.output(shape)

    def __str__(self) -> str:
        return f"R{self.axis}{self.layer}"


def reverse(axis: Axis, layer: Layer) -> Layer:
    """Reverse a layer. `RxLfx96` and `Lrx96` are the same tree."""
    if isinstance(layer, Lstm) and layer.axis == axis and not layer.reverse:
        return replace(layer, reverse=True)
    return Reversed(axis, layer)


def bidirectional(forward: Lstm) -> Parallel:
    """Join an LSTM and its reverse, the forward one first."""
    return Parallel((forward, replace(forward, reverse=True)), "bidirectional")


def quad(size: int, axis: Axis) -> Parallel:
    """Join four 2-D LSTMs, one from each corner. `axis` is x for `L2yx` and y for `L2xy`."""
    lstm = Lstm2d(size, axis)
    other: Axis = "y" if axis == "x" else "x"
    across = Reversed(other, lstm)
    return Parallel((lstm, Reversed(axis, lstm), Reversed(axis, across), across), "quad")
