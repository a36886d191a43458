"""Other cuts of a page, for the lines that Tesseract's usual cuts lose or mutilate."""

import numpy as np
from PIL import Image

from lstmcore.corpus.cutting import MARGIN
from lstmcore.pages.binarising import binarised
from lstmcore.pages.finding import LineBox, find_lines

ONE_BLOCK = 6  # This mode keeps the page numbers that the automatic one drops.
MAX_GAP, MAX_ADDITION = 1.5, 3.0  # in heights of the line
MIN_INK = 0.04  # the same

Layouts = list[list[LineBox]]
"""Ways to cut one page, each in reading order. The first is Tesseract's usual one."""


def find_layouts(image: Image.Image, name: object) -> Layouts:
    ink = binarised(image)
    usual = find_lines(ink, name)
    return [usual, widened(image, usual), find_lines(ink, name, ONE_BLOCK)]


def widened(image: Image.Image, boxes: list[LineBox]) -> list[LineBox]:
    """Take in the dashes and numbers beside lines, which Tesseract sees as a column or as noise."""
    wider = [_widened(image, box) for box in boxes]
    return [
        wide
        for box, wide in zip(boxes, wider, strict=True)
        if not any(other.width > wide.width and other.overlaps(box) for other in wider)
    ]


def _widened(image: Image.Image, box: LineBox) -> LineBox:
    height = box.height
    reach = round((MAX_GAP + MAX_ADDITION) * height)
    left, right = max(box.left - reach, 0), min(box.right + reach, image.width)
    strip = np.asarray(image.crop((left, box.top, right, box.bottom)).convert("L"))
    dark, light = np.quantile(strip[:, box.left - left : box.right - left], [0.02, 0.8])
    inked = np.count_nonzero(strip < (dark + light) / 2, axis=0) >= max(MIN_INK * height, 1)
    before = _addition(inked[: box.left - left][::-1], height)
    after = _addition(inked[box.right - left :], height)
    return box._replace(left=max(box.left - before, 0), right=min(box.right + after, image.width))


def _addition(inked: np.ndarray, height: int) -> int:
    """Measure the ink beside a line, going outwards. Ink that goes on is another column."""
    extent = 0
    for column in np.flatnonzero(inked).tolist():
        if column - extent > MAX_GAP * height:
            break
        extent = column + 1
    return extent + MARGIN if 0 < extent <= MAX_ADDITION * height else 0
