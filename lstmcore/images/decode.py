"""From image files to arrays, as Tesseract sees them: uint8 (h, w) or (h, w, 3)."""

import io
import os
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from lstmcore.errors import InputError
from lstmcore.files import read_bytes, unreadable

MAX_FILE_BYTES = 512 * 2**20
MAX_SIDE = 32_767  # Tesseract's own limit.
MAX_LINE_PIXELS = 40_000_000
MAX_PAGE_PIXELS = 150_000_000

# The first three are the common ones: Pillow loads its other readers only when they all fail.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "GIF", "WEBP", "JPEG2000")
# What Pillow's readers raise for a damaged file.
_DAMAGE = (OSError, SyntaxError, ValueError, TypeError, LookupError, OverflowError, struct.error)

_RENDERED = "Software", "lstmcore render"

# The limits above take the place of Pillow's warning.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(path: Path) -> np.ndarray:
    """Read the image of a line."""
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        raise InputError(path, "this is a folder", f"Name its images, as in {path / '*.png'}.")
    return decode_image(read_bytes(path, MAX_FILE_BYTES), path)


def decode_image(data: bytes, name: str | Path) -> np.ndarray:
    """Decode the image of a line. The array is read-only, and `name` is for messages."""
    return to_array(open_image(data, name, MAX_LINE_PIXELS))


def open_image(
    data: bytes | Path,
    name: str | Path,
    max_pixels: int,
    frame: int = 0,
    size: tuple[float, float] | None = None,
) -> Image.Image:
    """Decode one frame to grey or RGB, upright by its EXIF orientation.

    Of a path, only that frame is read. If `size` is given and has the proportions of the pixels as
    stored, a quarter turn is left out.
    """
    with _opened(data, name, max_pixels, frame) as image:
        image.seek(frame)
        if image.width * image.height > max_pixels or max(image.size) > MAX_SIDE:
            raise _oversized(name, f"{image.width:,} x {image.height:,} pixels", max_pixels)
        image.load()
        return flatten(_upright(image, size))


def count_frames(path: Path) -> int:
    """Count the pages of an image file without decoding them."""
    with _opened(path, path, MAX_PAGE_PIXELS) as image:
        return getattr(image, "n_frames", 1)


def stored_size(path: Path, frame: int = 0) -> tuple[int, int]:
    """Read the width and the height of an image from its header."""
    with _opened(path, path, MAX_PAGE_PIXELS, frame) as image:
        image.seek(frame)
        return image.size


@contextmanager
def _opened(
    data: bytes | Path, name: str | Path, max_pixels: int, frame: int = 0
) -> Iterator[Image.Image]:
    """Read the header, and put into words whatever goes wrong in the block."""
    try:
        with data.open("rb") if isinstance(data, Path) else io.BytesIO(data) as file:
            yield Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise _oversized(name, "too many pixels", max_pixels) from error
    except UnidentifiedImageError as error:
        what = "is not an image in a known format" if data else "is empty"
        raise InputError(name, f"the file {what}", "Save it as PNG, TIFF or JPEG.") from error
    except EOFError as error:
        cause = f"the image has no page {frame}, counted from 0"
        raise InputError(name, cause, "Check that it is complete.") from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise unreadable(name, error) from error
        cause = f"the image is damaged ({error})"
        raise InputError(name, cause, "Restore it, or save it again.") from error


def to_array(image: Image.Image) -> np.ndarray:
    """Return the pixels of a grey or RGB image; colour that is all grey becomes grey."""
    if image.mode == "RGB":
        red, green, blue = (np.asarray(band) for band in image.split())
        if np.array_equal(red, green) and np.array_equal(red, blue):
            return red
    return np.asarray(image)


def encode_png(pixels: np.ndarray, rendered: bool = False) -> bytes:
    """Encode without loss, and quickly rather than tightly. `rendered` tags the file as such."""
    file, tags = io.BytesIO(), PngImagePlugin.PngInfo()
    if rendered:
        tags.add_text(*_RENDERED)
    image = Image.fromarray(pixels)
    image.save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE, pnginfo=tags)
    return file.getvalue()


def is_rendered(data: bytes) -> bool:
    """Whether an image file has the tag that `encode_png` puts right after the header."""
    return "\0".join(_RENDERED).encode() in data[:100]


def _oversized(name: str | Path, found: str, max_pixels: int) -> InputError:
    cause = (
        f"the image has {found}, and the limit is {max_pixels // 10**6} million, or "
        f"{MAX_SIDE:,} on a side"
    )
    return InputError(name, cause, "Crop it or scale it down.")


def _upright(image: Image.Image, size: tuple[float, float] | None) -> Image.Image:
    orientation = image.getexif().get(0x0112, 1)
    as_stored = size is not None and (size[0] > size[1]) == (image.width > image.height)
    if orientation == 1 or (as_stored and orientation in (5, 6, 7, 8)):
        return image
    return ImageOps.exif_transpose(image)


def flatten(image: Image.Image) -> Image.Image:
    """Convert to 8-bit grey or RGB, on white paper where the image is transparent."""
    if image.mode.startswith(("I", "F")):
        return _eight_bits(image)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    if levels := _grey_palette(image):
        # Several times as fast as `convert` and `point`.
        return Image.frombytes("L", image.size, image.tobytes().translate(bytes(levels)))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _grey_palette(image: Image.Image) -> list[int] | None:
    """Return the level of each of the 256 indexes, if the image has a palette of greys."""
    palette = image.getpalette() if image.mode == "P" else None
    if palette is None or not palette[0::3] == palette[1::3] == palette[2::3]:
        return None
    return palette[0::3] + [0] * (256 - len(palette) // 3)


def _eight_bits(image: Image.Image) -> Image.Image:
    """Keep the high byte of 16 bits, as Tesseract does. Other ranges are stretched."""
    values = np.asarray(image)
    if image.mode == "F":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    top = values.max()
    if image.mode != "F" and 2**12 <= top < 2**16 and values.min() >= 0:
        return Image.fromarray((values >> 8).astype(np.uint8))
    return Image.fromarray((values.clip(0) * (255 / (top if top > 0 else 1))).astype(np.uint8))
