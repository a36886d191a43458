"""Cutting lines out of page images."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.records import Point, Sheet
from lstmcore.corpus.shapes import ink_mask
from lstmcore.images.decode import MAX_LINE_PIXELS, to_array

MARGIN = 4  # What Tesseract adds around a line's box.
RIM_SHARE = 0.15
MAX_PADDING = 1.25  # An image that is up to this much larger on all sides may have a frame.
MIN_DRIFT = 2  # Pixels by which a line's ends must differ before it is deskewed.
MIN_SHARE_ON_PAGE = 0.5
_REDRAW = "Draw the line again in your editor."


def size_fault(sheet: Sheet, page: Image.Image) -> Fault | None:
    """Say so if the image cannot be a larger or smaller copy of the page that was outlined."""
    if sheet.size is None or _is_scaled(sheet.size, page.size):
        return None
    cause = (
        f"the outlines are for a page of {sheet.size[0]:g} x {sheet.size[1]:g}, but {sheet.image} "
        f"has {page.width} x {page.height} pixels, as if it had been cropped, padded or turned"
    )
    remedy = (
        "Give the image on which the lines were drawn. If it was changed only at the right or at "
        "the bottom, write its size into this file."
    )
    return Fault("wrong page size", sheet.file, cause, remedy, lines=len(sheet.regions))


def in_pixels(outline: list[Point], sheet: Sheet, size: Point) -> list[Point]:
    """Measure an outline in pixels from the top left corner of an image of this size."""
    if sheet.from_bottom:
        return [(x, size[1] - y) for x, y in outline]
    width, height = sheet.size or size
    across, down = size[0] / width, size[1] / height
    return [(x * across, y * down) for x, y in outline]


def outline_fault(where: str, outline: list[Point], page: Image.Image) -> Fault | None:
    """Reject an outline that holds no line, and remark on one that has to be clipped."""
    if len(outline) < 2:
        return Fault("bad outline", where, "the outline is missing or is not numbers", _REDRAW)
    left, top, right, bottom = box_of(outline)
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


def cut(page: Image.Image, outline: list[Point], masked: bool, angle: float = 0.0) -> np.ndarray:
    """Return the box around an outline, with a margin. With `masked`, the rest becomes paper.

    The line is turned clockwise by `angle`, but not where its shape or its ink say otherwise.
    """
    left, top, right, bottom = box_of(outline)
    left, top = max(left - MARGIN, 0), max(top - MARGIN, 0)
    line = page.crop(
        (left, top, min(right + MARGIN, page.width), min(bottom + MARGIN, page.height))
    )
    if masked and len(outline) > 2:
        points = [(x - left, y - top) for x, y in outline]
        _blank_outside(line, points)
    quarters = round(angle / 90)
    if quarters % 2 and line.width > 2 * line.height:
        return to_array(line)  # The image was turned after the angle had been written down.
    if quarters % 4:
        line = line.rotate(-90 * quarters, expand=True)
    return to_array(_deskewed(line, angle - 90 * quarters))


def _deskewed(line: Image.Image, angle: float) -> Image.Image:
    """Turn a line clockwise by up to 45 degrees if its ink then lies in fewer rows, and trim it."""
    if abs(line.width * math.sin(math.radians(angle))) < MIN_DRIFT:
        return line
    paper = _median(line, None)
    turned = line.rotate(-angle, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    before, after = (ink_mask(to_array(one), like=to_array(line)) for one in (line, turned))
    rows, rows_before = after.sum(axis=1), before.sum(axis=1)
    if rows @ rows * rows_before.sum() ** 2.0 <= rows_before @ rows_before * rows.sum() ** 2.0:
        return line
    # The box of a skewed line has corners of its neighbours. Its own rows are near the middle.
    middle = len(rows) // 2
    reach = max(round(line.height - abs(line.width * math.tan(math.radians(angle)))) // 2, MARGIN)
    top, bottom = max(middle - reach, 0), min(middle + reach, len(rows))
    while top > max(middle - 2 * reach, 0) and rows[top : top + MARGIN].any():
        top -= 1
    while bottom < min(middle + 2 * reach, len(rows)) and rows[bottom - MARGIN : bottom].any():
        bottom += 1
    return turned.crop((0, top, turned.width, bottom))


def _is_scaled(outlined: Point, actual: Point) -> bool:
    """Whether one factor gives both sides, but for rounding."""
    (width, height), (new_width, new_height) = outlined, actual
    added = new_width - width, new_height - height
    if max(map(abs, added)) <= 2:
        return True
    is_framed = added[0] == added[1] and 1 / MAX_PADDING < new_width / width < MAX_PADDING
    if is_framed or 0 in added:
        return False
    lowest = max((new_width - 1) / (width + 1), (new_height - 1) / (height + 1))
    return lowest * (width - 1) <= new_width + 1 and lowest * (height - 1) <= new_height + 1


def _blank_outside(line: Image.Image, outline: list[Point]) -> None:
    """Paint over the neighbouring lines, leaving a rim: outlines often graze commas and accents."""
    inside, rim = Image.new("L", line.size), Image.new("L", line.size)
    ImageDraw.Draw(inside).polygon(outline, fill=255)
    thickness = inside.histogram()[255] / max(line.size)
    reach = max(MARGIN, round(RIM_SHARE * thickness))
    ImageDraw.Draw(rim).line([*outline, outline[0]], fill=255, width=2 * reach, joint="curve")
    outside = ImageChops.invert(ImageChops.lighter(inside, rim))
    line.paste(_median(line, ImageChops.subtract(rim, inside)), mask=outside)


def _median(line: Image.Image, mask: Image.Image | None) -> int | tuple[int, ...]:
    below = np.reshape(line.histogram(mask), (-1, 256)).cumsum(axis=1)
    colour = tuple(int(band.searchsorted(band[-1] / 2)) for band in below)
    return colour if len(colour) > 1 else colour[0]


def box_of(outline: list[Point]) -> tuple[int, int, int, int]:
    """Return the smallest box of whole pixels around an outline."""
    xs, ys = zip(*outline, strict=True)
    return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))


def _is_flat(outline: list[Point]) -> bool:
    """Whether all points lie on one straight line."""
    offsets = np.subtract(outline, outline[0])
    return bool(np.linalg.matrix_rank(offsets, tol=0.5) < 2)
