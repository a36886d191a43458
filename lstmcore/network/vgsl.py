"""Parsing Tesseract's network specs (VGSL)."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from lstmcore.errors import LstmcoreError
from lstmcore.network import layers
from lstmcore.network.layers import Axis, Input, Layer, Shape, ShapeError
from lstmcore.network.network import MAX_LAYERS, Network, check_input, check_layer

MAX_LENGTH = 4_096
MAX_NESTING = 32

_NUMBER = r"([0-9]{1,9})"
_ACTIVATION = f"([{''.join(layers.ACTIVATIONS)}])"
_FORMS = {
    "C": "C<s|t|r|l|m|p|n><height>,<width>,<depth>, as in Ct3,3,16",
    "F": "F<s|t|r|l|m|p|n><depth>, as in Ft64",
    "L": "L<f|r|b><x|y>[s]<size>, L2xy<size>, LS<size> or LE<size>, as in Lfx96",
    "M": "Mp<height>,<width>, as in Mp3,3",
    "O": "O<0|1|2><c|s>[classes], as in O1c",
    "R": "Rx, Ry or R<count> before a layer, as in R2Lfx96",
    "S": "S<height>,<width>, as in S2,2",
    "T": "a layer; Tesseract has no transposing layer in specs, so use Lfy, Lry or Lby",
}


def parse_spec(spec: str, classes: int) -> Network:
    """Build the network of a spec. The number in its output layer is replaced by `classes`."""
    return _Parser(spec, classes).network()


def append_spec(source: Input, kept: tuple[Layer, ...], spec: str, classes: int) -> Network:
    """Build a network from the layers `kept` and a spec without an input, such as `[Lfx96 O1c]`."""
    return _Parser(spec, classes).appended(source, kept)


class _Parser:
    def __init__(self, spec: str, classes: int) -> None:
        if len(spec) > MAX_LENGTH:
            raise LstmcoreError(f"network spec: it may have at most {MAX_LENGTH:,} characters.")
        self.spec = re.sub(r"\s", " ", spec)
        self.classes = classes
        self.position = self.nesting = self.count = 0

    def network(self) -> Network:
        opened = self._take(r"\[")
        with self._blaming():
            found = self._take(",".join([_NUMBER] * 4))
            if not found:
                raise ShapeError("expected the input as batch,height,width,depth, as in 1,36,0,1")
            batch, height, width, depth = map(int, found.groups())
            source = Input(height, width, depth, batch)
            check_input(source)
        with self._blaming():
            if not opened and not self._take(r"\["):
                raise ShapeError("expected [ to open the list of layers")
        return self._finish(source, self._list(source.shape, "]"))

    def appended(self, source: Input, kept: tuple[Layer, ...]) -> Network:
        layer = self._layer(layers.Series(kept).output(source.shape))
        added = layer.layers if isinstance(layer, layers.Series) else (layer,)
        return self._finish(source, kept + added)

    def _finish(self, source: Input, body: tuple[Layer, ...]) -> Network:
        with self._blaming():
            if not self._take("$"):
                raise ShapeError("there is text after the end of the network")
        self.position = len(self.spec.rstrip()) - 1
        with self._blaming():
            return Network(source, body)

    def _list(self, shape: Shape, closer: str) -> tuple[Layer, ...]:
        found: list[Layer] = []
        while not self._take(re.escape(closer)):
            with self._blaming():
                if self._take("$"):
                    raise ShapeError(f"a closing {closer} is missing")
            found.append(self._layer(shape))
            if closer == "]":
                shape = found[-1].output(shape)
        return tuple(found)

    def _layer(self, shape: Shape) -> Layer:
        with self._blaming():
            self.nesting += 1
            self.count += 1
            if self.nesting > MAX_NESTING:
                raise ShapeError(f"layers may be nested at most {MAX_NESTING} deep")
            layer = self._container(shape) or self._recurrent() or self._simple(shape)
            if self.count > MAX_LAYERS:
                raise ShapeError(f"a network may have at most {MAX_LAYERS:,} layers")
            check_layer(layer, shape)
            self.nesting -= 1
            return layer

    def _container(self, shape: Shape) -> Layer | None:
        if found := self._take(r"[\[(]"):
            series = found[0] == "["
            children = self._list(shape, "]" if series else ")")
            if not children:
                raise ShapeError("the brackets hold no layer")
            if len(children) == 1:  # Tesseract aborts on a series of one.
                return children[0]
            return layers.Series(children) if series else layers.Parallel(children)
        if found := self._take("R([xy])"):
            return layers.reverse(cast(Axis, found[1]), self._layer(shape))
        if found := self._take(f"R{_NUMBER}"):
            replicas, before = int(found[1]), self.count
            if not 0 < replicas <= MAX_LAYERS:
                raise ShapeError(f"the number of replicas must be 1 to {MAX_LAYERS:,}")
            replica = self._layer(shape)
            self.count += (replicas - 1) * (self.count - before)
            return layers.Parallel((replica,) * replicas, "replicated") if replicas > 1 else replica
        return None

    def _recurrent(self) -> Layer | None:
        if found := self._take(f"L([frb])([xy])(s?){_NUMBER}"):
            direction, axis, summary, size = found.groups()
            lstm = layers.Lstm(_size(size), cast(Axis, axis), direction == "r", bool(summary))
            return layers.bidirectional(lstm) if direction == "b" else lstm
        if found := self._take(f"L2(xy|yx){_NUMBER}"):
            return layers.quad(_size(found[2]), cast(Axis, found[1][1]))
        if found := self._take(f"L([SE]){_NUMBER}"):
            return layers.SoftmaxLstm(_size(found[2]), self.classes, found[1] == "E")
        return None

    def _simple(self, shape: Shape) -> Layer:
        if found := self._take(f"C{_ACTIVATION}{_NUMBER},{_NUMBER},{_NUMBER}"):
            height, width, size = map(_size, found.groups()[1:])
            return layers.Dense(layers.ACTIVATIONS[found[1]], size, height | 1, width | 1)
        if found := self._take(f"(Mp|S){_NUMBER},{_NUMBER}"):
            tiling = layers.Maxpool if found[1] == "Mp" else layers.Reconfig
            return tiling(_size(found[2]), _size(found[3]))
        if found := self._take(f"F{_ACTIVATION}{_NUMBER}"):
            dense = layers.Dense(layers.ACTIVATIONS[found[1]], _size(found[2]))
            return _folded(dense, shape.height, shape.width)
        if found := self._take(r"O([012])([csl])(#+|[0-9]*)"):
            return self._output(int(found[1]), found[2], shape)
        form = _FORMS.get(self.spec[self.position : self.position + 1])
        raise ShapeError(f"expected {form or 'a layer: one of C, F, L, M, O, R, S, [ and ('}")

    def _output(self, dimensions: int, kind: str, shape: Shape) -> Layer:
        if kind == "l":
            raise ShapeError("a logistic output cannot be trained or read as text; use O1c")
        output = layers.Output(self.classes, "ctc" if kind == "c" else "plain")
        if dimensions == 2 or (dimensions == 1 and shape.height is None):
            return output
        return _folded(output, shape.height, shape.width if dimensions == 0 else 1)

    def _take(self, pattern: str) -> re.Match[str] | None:
        self._skip_blanks()
        found = re.compile(pattern).match(self.spec, self.position)
        if found:
            self.position = found.end()
        return found

    def _skip_blanks(self) -> None:
        self.position = len(self.spec) - len(self.spec[self.position :].lstrip())

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        """Report a ShapeError at the place where the block began to read."""
        self._skip_blanks()
        start = self.position
        try:
            yield
        except ShapeError as error:
            raise LstmcoreError(
                f"network spec, at character {start + 1}: {error}.\n  {self.spec}\n  {' ' * start}^"
            ) from None


def _size(digits: str) -> int:
    if int(digits) == 0:
        raise ShapeError("sizes must be at least 1")
    return int(digits)


def _folded(layer: Layer, height: int | None, width: int | None) -> Layer:
    """Put `layer` behind a move of height x width positions into the depth."""
    if height is None or width is None:
        raise ShapeError(
            "this layer flattens the image, so it needs a fixed height and width; "
            "fix them in the input, or summarise with Lfys and Lfxs first"
        )
    return layer if height * width == 1 else layers.Series((layers.Reconfig(height, width), layer))
