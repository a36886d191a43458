"""The pages in an image file, a multi-page TIFF or a PDF. Only one at a time is read."""

import hashlib
import math
from contextlib import suppress
from pathlib import Path

from PIL import Image

from lstmcore.errors import LstmcoreError
from lstmcore.images import decode, pdf

BUDGET_MB = 1000  # for all pages that are worked on at the same time
ROWS_AT_A_TIME = 256


def is_pdf(file: Path | str) -> bool:
    return str(file).lower().endswith(".pdf")


def count_pages(file: Path) -> int:
    """Only a TIFF or a PDF is opened for this."""
    if is_pdf(file):
        return pdf.count_pages(file)
    return decode.count_frames(file) if file.suffix.lower() in (".tif", ".tiff") else 1


def page_pixels(file: Path, frame: int = 0) -> int:
    """Count the pixels that `open_page` would give, without decoding them. A faulty file has 0."""
    with suppress(LstmcoreError):  # Opening it will say why.
        if is_pdf(file):
            return pdf.count_pixels(file, frame)
        return math.prod(decode.stored_size(file, frame))
    return 0


def open_page(file: Path, frame: int = 0, size: tuple[float, float] | None = None) -> Image.Image:
    """Decode a page to grey or RGB. See `decode.open_image` for `size`."""
    if is_pdf(file):
        return pdf.render(file, frame)
    return decode.open_image(file, file, decode.MAX_PAGE_PIXELS, frame, size)


def page_digest(page: Image.Image) -> bytes:
    """Hash the pixels in strips, where a whole copy would double the page's memory."""
    pixels = hashlib.sha256()
    for top in range(0, page.height, ROWS_AT_A_TIME):
        strip = 0, top, page.width, min(top + ROWS_AT_A_TIME, page.height)
        pixels.update(page.crop(strip).tobytes())
    return pixels.digest()
