"""The pages of a PDF as images."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from lstmcore.errors import InputError
from lstmcore.files import unreadable
from lstmcore.images.decode import MAX_SIDE

DEFAULT_DPI = 300
MAX_PIXELS = 50_000_000
_POINTS_PER_INCH = 72
_SCAN_COVERS = 0.5  # of its page, at least

_ONE_AT_A_TIME = threading.Lock()  # PDFium allows no threads, even for different documents.


def count_pages(file: Path) -> int:
    with _opened(file) as document:
        return len(document)


def count_pixels(file: Path, number: int) -> int:
    with _opened(file) as document:
        page = document[number]
        return round(page.get_width() * page.get_height() * _scale(page)[0] ** 2)


def render(file: Path, number: int) -> Image.Image:
    """Draw a page at the resolution of the scan in it, or at DEFAULT_DPI if there is none."""
    with _opened(file) as document:
        page = document[number]
        scale, is_own = _scale(page)
        # PDFium rounds sizes up. With smoothing, one pixel too many would blur the whole scan.
        drawn = page.render(scale * (1 - 1e-5), may_draw_forms=False, no_smoothimage=is_own)
        image = drawn.to_pil().convert("RGB")
    image.info["dpi"] = (scale * _POINTS_PER_INCH,) * 2
    return image


def _scale(page: Any) -> tuple[float, bool]:
    """Return the pixels per point at which a page is drawn, and whether its scan has as many."""
    width, height = page.get_size()
    own = _scan_scale(page, width * height)
    scale = min(
        own or DEFAULT_DPI / _POINTS_PER_INCH,
        (MAX_PIXELS / (width * height)) ** 0.5,
        (MAX_SIDE - 1) / max(width, height),
    )
    return scale, scale == own


def _scan_scale(page: Any, area: float) -> float | None:
    """Return the pixels per point of the finest image that covers the page."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    scales = []
    for picture in page.get_objects([FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        if (covered := (right - left) * (top - bottom)) >= _SCAN_COVERS * area:
            across, down = picture.get_px_size()
            scales.append((across * down / covered) ** 0.5)
    return max(scales, default=None)


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    import pypdfium2  # Runs without a PDF need not wait for this.

    try:
        with _ONE_AT_A_TIME, file.open("rb") as stream, pypdfium2.PdfDocument(stream) as document:
            yield document
    except OSError as error:
        raise unreadable(file, error) from error
    except pypdfium2.PdfiumError as error:
        cause = f"the PDF cannot be opened ({str(error).rstrip('.')})"
        remedy = "Save it again without a password, or export its pages as images."
        raise InputError(file, cause, remedy) from error
