"""Fonts: which characters they have, and drawing shaped text with them."""

import importlib.util
import io
import struct
import unicodedata
from functools import lru_cache
from pathlib import Path

import regex
from fontTools.ttLib import TTFont, TTLibError
from PIL import Image, ImageDraw, ImageFont, features

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes
from lstmcore.text.bidi import direction_of_line

MAX_FILE_BYTES = 256 * 2**20

_NO_GLYPH_NEEDED = regex.compile(r"[ \p{Default_Ignorable_Code_Point}]")
_NEEDS_SHAPING = regex.compile(
    r"\p{M}|[^\p{Common}\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}"
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
)
# What fontTools and FreeType raise for a damaged file.
_DAMAGE = (TTLibError, OSError, ValueError, LookupError, AssertionError, ImportError, struct.error)


def bundled_font(name: str = "DejaVuSans") -> Path:
    """Return one of the DejaVu fonts that matplotlib ships, without importing it."""
    package = importlib.util.find_spec("matplotlib")
    if package is None or package.origin is None:
        raise LstmcoreError("matplotlib, which has the default font, is missing. Name a font.")
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf"


class Font:
    """A font file; of a collection, its first font."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_bytes(path, MAX_FILE_BYTES)
        try:
            table = TTFont(io.BytesIO(data), fontNumber=0, lazy=True).getBestCmap() or {}
            _sized(path, 20)
        except _DAMAGE as error:
            raise LstmcoreError(
                f"{path}: this is not a usable font ({error}). Give a .ttf, .otf or .ttc file."
            ) from error
        self._characters = {chr(point) for point, glyph in table.items() if glyph != ".notdef"}

    def missing(self, text: str) -> set[str]:
        """Return the characters of a text for which the font has no glyph."""
        return {
            letter for letter in set(text) - self._characters if not self._can_do_without(letter)
        }

    def _can_do_without(self, letter: str) -> bool:
        parts = unicodedata.normalize("NFD", letter)
        composable = features.check("raqm") and self._characters.issuperset(parts)
        return bool(composable or _NO_GLYPH_NEEDED.match(letter))


def can_shape(text: str) -> bool:
    """Whether Pillow draws this text rightly on this machine."""
    return bool(features.check("raqm")) or not _NEEDS_SHAPING.search(text)


def require_shaping(characters: str) -> None:
    """Refuse text that would come out wrong because Pillow cannot shape it on this machine."""
    if lacking := [character for character in characters if not can_shape(character)]:
        raise LstmcoreError(
            f"'{lacking[0]}' needs text shaping, for which Pillow needs the FriBiDi library. "
            "Install it: `apt install libfribidi0`, or the package `fribidi` elsewhere."
        )


def draw_text(text: str, font: Path, size: int) -> Image.Image:
    """Return a line's ink, 255 where it is solid, in a frame from ascenders to descenders."""
    face = _sized(font, size)
    shaping = direction_of_line(text) if features.check("raqm") else None
    left, top, right, bottom = map(int, face.getbbox(text, anchor="ls", direction=shaping))
    top, bottom = min(top, -round(0.78 * size)), max(bottom, round(0.22 * size))
    ink = Image.new("L", (max(right - left, 1), bottom - top))
    ImageDraw.Draw(ink).text((-left, -top), text, 255, face, anchor="ls", direction=shaping)
    return ink


@lru_cache(maxsize=256)
def _sized(font: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, size)
