"""Cutting lines out of page images."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.records import Point, Sheet
from lstmcore.images.decode import MAX_LINE_PIXELS, to_array

MARGIN = 4  # What Tesseract adds around a line's box.
RIM_SHARE = 0.15
MAX_DISTORTION = 1.03
MIN_SHARE_ON_PAGE = 0.5
_REDRAW = "Draw the line again in your editor."


def size_fault(where: str, sheet: Sheet, page: Image.Image) -> Fault | None:
    """Say so if the image cannot be a larger or smaller copy of the page that was outlined."""
    if sheet.size is None:
        return None
    across, down = _factors(sheet, page)
    if max(across / down, down / across) <= MAX_DISTORTION:
        return None
    cause = (
        f"the outlines are for a page of {sheet.size[0]:g} x {sheet.size[1]:g}, "
        f"but {sheet.image} has {page.width} x {page.height} pixels"
    )
    return Fault("bad outline", where, cause, "Give the image on which the lines were drawn.")


def in_pixels(outline: list[Point], sheet: Sheet, page: Image.Image) -> list[Point]:
    """Measure an outline in pixels from the image's top left corner."""
    if sheet.from_bottom:
        return [(x, page.height - y) for x, y in outline]
    across, down = _factors(sheet, page)
    return [(x * across, y * down) for x, y in outline]


def outline_fault(where: str, outline: list[Point], page: Image.Image) -> Fault | None:
    """Reject an outline that holds no line, and remark on one that has to be clipped."""
    if len(outline) < 2:
        return Fault("bad outline", where, "the outline is missing or is not numbers", _REDRAW)
    left, top, right, bottom = _box(outline)
    area = (right - left) * (bottom - top)
    if min(right - left, bottom - top) < 2 or (len(outline) > 2 and _is_flat(outline)):
        return Fault("bad outline", where, "the outline encloses nothing", _REDRAW)
    width, height = min(right, page.width) - max(left, 0), min(bottom, page.height) - max(top, 0)
    if min(width, height) <= 0 or width * height < MIN_SHARE_ON_PAGE * area:
        return Fault("bad outline", where, "most of the outline lies outside the image", _REDRAW)
    if (width + 2 * MARGIN) * (height + 2 * MARGIN) > MAX_LINE_PIXELS:
        return Fault("bad outline", where, "the outline is far too large for a line", _REDRAW)
    if max(-left, -top, right - page.width, bottom - page.height) > MARGIN:
        cause = "the outline reaches past the image and is clipped"
        return Fault("clipped", where, cause, "Check that the image shows all the text.", False)
    return None


def cut(page: Image.Image, outline: list[Point], masked: bool) -> np.ndarray:
    """Return the box around an outline, with a margin. With `masked`, the rest becomes paper."""
    left, top, right, bottom = _box(outline)
    left, top = max(left - MARGIN, 0), max(top - MARGIN, 0)
    line = page.crop(
        (left, top, min(right + MARGIN, page.width), min(bottom + MARGIN, page.height))
    )
    if masked and len(outline) > 2:
        points = [(x - left, y - top) for x, y in outline]
        _blank_outside(line, points)
    return to_array(line)


def _blank_outside(line: Image.Image, outline: list[Point]) -> None:
    """Paint over the neighbouring lines, leaving a rim: outlines often graze commas and accents."""
    inside, rim = Image.new("L", line.size), Image.new("L", line.size)
    ImageDraw.Draw(inside).polygon(outline, fill=255)
    thickness = inside.histogram()[255] / max(line.size)
    reach = max(MARGIN, round(RIM_SHARE * thickness))
    ImageDraw.Draw(rim).line([*outline, outline[0]], fill=255, width=2 * reach, joint="curve")
    outside = ImageChops.invert(ImageChops.lighter(inside, rim))
    line.paste(_median(line, ImageChops.subtract(rim, inside)), mask=outside)


def _median(line: Image.Image, mask: Image.Image) -> int | tuple[int, ...]:
    below = np.reshape(line.histogram(mask), (-1, 256)).cumsum(axis=1)
    colour = tuple(int(band.searchsorted(band[-1] / 2)) for band in below)
    return colour if len(colour) > 1 else colour[0]


def _factors(sheet: Sheet, page: Image.Image) -> Point:
    width, height = sheet.size or page.size
    return page.width / width, page.height / height


def _box(outline: list[Point]) -> tuple[int, int, int, int]:
    xs, ys = zip(*outline, strict=True)
    return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))


def _is_flat(outline: list[Point]) -> bool:
    """Whether all points lie on one straight line."""
    offsets = np.subtract(outline, outline[0])
    return bool(np.linalg.matrix_rank(offsets, tol=0.5) < 2)
