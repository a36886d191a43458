"""Finding the lines of a page with Tesseract's layout analysis, cut as Tesseract cuts them."""

import math
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from lstmcore.corpus.cutting import MARGIN
from lstmcore.images.decode import to_array
from lstmcore.model.model import Model
from lstmcore.network.vgsl import parse_spec
from lstmcore.pages import tesseract
from lstmcore.pages.binarising import binarised
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.text.codec import Codec

AUTOMATIC = 3
"""Tesseract's default segmentation mode, which finds columns and blocks."""

_SURE = 20.0  # a logit
_MOSTLY = 0.7


class LineBox(NamedTuple):
    """The pixels that Tesseract gives its network for a line, margin included."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def shares_row(self, other: LineBox) -> bool:
        return _mostly_within((self.top, self.bottom), (other.top, other.bottom))

    def overlaps(self, other: LineBox) -> bool:
        """Whether both show the same ink. The boxes of neighbouring lines only graze each other."""
        across = (self.left, self.right), (other.left, other.right)
        return self.shares_row(other) and _mostly_within(*across)


def find_lines(image: Image.Image, name: object, mode: int = AUTOMATIC) -> list[LineBox]:
    """Return the lines in Tesseract's reading order. `name` is for messages. Threads may share it.

    Some boxes hold no text, but a rule, a stain or a piece of a picture.
    """
    with tempfile.TemporaryDirectory(prefix="lstmcore-") as folder:
        model = Path(folder, "layout.traineddata")
        write_traineddata(model, _model_that_reads_anything())
        hocr = tesseract.run(binarised(image), name, model, mode, hocr=True)
    spans = ElementTree.fromstring(hocr).iterfind(".//{*}p/{*}span")
    return [_box(span.get("title", ""), image) for span in spans]


def cut_line(image: Image.Image, box: LineBox) -> np.ndarray:
    """Return the pixels of a line, as `recognize` and training take them."""
    return to_array(image.crop(box))


def _model_that_reads_anything() -> Model:
    """Make a model that reads every line as "x", at no cost.

    Tesseract prints no layout without reading, and drops the lines in which it reads nothing.
    A real model would double the time, and lose lines in a script that it does not know.
    """
    codec = Codec.from_texts(["x"])
    network = parse_spec("[1,8,0,1 S8,1 O1c1]", codec.classes)
    weights = np.zeros(network.size, np.float32)
    network.matrices[-1].of(weights)[-1, codec.encode("x")[0]] = _SURE
    return Model(network, weights, codec)


def _box(title: str, image: Image.Image) -> LineBox:
    """Widen the box of a line's ink to the full height of its type, and add the margin."""
    fields = {name: list(map(float, rest)) for name, *rest in map(str.split, title.split(";"))}
    left, top, right, bottom = fields["bbox"]
    if {"baseline", "x_size", "x_descenders"} <= fields.keys():
        slope, offset = fields["baseline"]
        lowest = bottom + offset + slope * (right - left) / 2 + fields["x_descenders"][0]
        top, bottom = min(top, lowest - fields["x_size"][0]), max(bottom, lowest)
    return LineBox(
        max(int(left) - MARGIN, 0),
        max(math.ceil(top) - MARGIN, 0),
        min(int(right) + MARGIN, image.width),
        min(math.ceil(bottom) + MARGIN, image.height),
    )


def _mostly_within(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether the shorter of two ranges lies mostly within the longer."""
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared > _MOSTLY * min(one[1] - one[0], other[1] - other[0])
