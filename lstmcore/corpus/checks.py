"""From what the readers found to checked lines. This work runs on all cores."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lstmcore.corpus import cutting
from lstmcore.corpus.faults import Fault, printable
from lstmcore.corpus.records import Box, Found, Handling, Sheet, Single
from lstmcore.corpus.shapes import Ink, ink_of, is_light_on_dark, shape_fault
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes
from lstmcore.images import decode
from lstmcore.images.pages import open_page, page_digest
from lstmcore.text.bidi import order_flaw
from lstmcore.text.normalise import clean, describe, dropped_marks

MAX_CHARACTERS = 5000
# Control characters that are not white space, and the mark that a failed conversion leaves.
_DAMAGED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffd\ufffe\uffff]")


class Place(NamedTuple):
    """Where a line lies among others: in which file, and where on which image."""

    file: str
    image: bytes
    box: Box


@dataclass(slots=True)
class Line:
    """A usable line. `name` is where its text stands; `digest` identifies its pixels as given.

    The fields from `file` on tell copies. `ink` is set if it cannot be read from `file` later.
    """

    name: str
    text: str
    size: tuple[int, int]
    encoded: bytes
    digest: bytes
    page: str
    kind: str
    file: str = ""
    place: Place | None = None
    ink: Ink | None = None
    rendered: bool = False

    def image(self) -> np.ndarray:
        """Decode the image."""
        return decode.decode_image(self.encoded, self.name)


def examine(found: Found, handling: Handling) -> Iterable[Line | Fault]:
    """Return one line or one rejection for each line that was found, and any remarks."""
    if isinstance(found, Fault):
        return [found]
    if isinstance(found, Sheet):
        return _examine_sheet(found, handling)
    return _examine_single(found, handling)


def pixel_digest(pixels: np.ndarray) -> bytes:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.digest()[:16]


def text_fault(where: str, raw: str) -> Fault | None:
    """Say why this cannot be the transcription of a line."""
    rows = [row for row in map(clean, raw.splitlines()) if row]
    if not rows:
        return Fault("empty text", where, "the text is empty", "Transcribe the line or remove it.")
    if len(rows) > 1:
        remedy = "Give each line its own image and text, or the page as PAGE, ALTO, hOCR or .box."
        return Fault("multi-line text", where, f"the text has {len(rows)} lines", remedy)
    if len(rows[0]) > MAX_CHARACTERS:
        cause = f"the text has {len(rows[0]):,} characters, and the limit is {MAX_CHARACTERS:,}"
        return Fault("text too long", where, cause, "Give the text of this line only.")
    if damaged := _DAMAGED.search(rows[0]):
        cause = f"the text has {describe(damaged[0])}, which stands for nothing printed"
        return Fault("damaged text", where, cause, "Type the right character or delete this one.")
    return None


def _examine_single(single: Single, handling: Handling) -> Iterator[Line | Fault]:
    source = single.image
    file = source if isinstance(source, str) else single.where
    bad_text = text_fault(single.where, single.text)
    if bad_text:
        yield bad_text
    try:
        if isinstance(source, str):
            source = read_bytes(source, decode.MAX_FILE_BYTES)
        pixels = decode.decode_image(source, file)
    except LstmcoreError as error:
        fault = Fault.from_error("unreadable image", file, error)
        # The line is counted once, but the user hears of both faults at once.
        yield fault.as_remark() if bad_text else fault
        return
    if not bad_text:
        yield from _finish(single, file, pixels, source, handling)


def _examine_sheet(sheet: Sheet, handling: Handling) -> Iterator[Line | Fault]:
    try:
        page = open_page(Path(sheet.image), sheet.frame, sheet.size)
    except LstmcoreError as error:
        fault = Fault.from_error("unreadable image", sheet.image, error)
        yield replace(fault, lines=len(sheet.regions))
        return
    if misfit := cutting.size_fault(sheet, page):
        yield misfit
        return
    image_id = page_digest(page)[:16]
    # A .box file of one line comes with the image of a line, and not of a page.
    is_line = sheet.from_bottom and len(sheet.regions) == 1
    for where, text, outline, angle in sheet.regions:
        outline = cutting.in_pixels(outline, sheet, page.size)
        flaw = text_fault(where, text) or cutting.outline_fault(where, outline, page)
        if flaw:
            yield flaw
        if flaw and flaw.rejected:
            continue
        pixels = cutting.cut(page, outline, handling.cut == "polygon", angle)
        place = Place(sheet.file, image_id, cutting.box_of(outline))
        single = Single(sheet.kind, where, text, sheet.image, sheet.page)
        yield from _finish(single, where, pixels, None, handling, None if is_line else place)


def _finish(
    single: Single,
    file: str,
    given: np.ndarray,
    encoded: bytes | None,
    handling: Handling,
    place: Place | None = None,
) -> Iterator[Line | Fault]:
    """Check the pixels and bring them into the form in which a network reads them."""
    text = clean(single.text)
    pixels = given
    # A lone tall character is the same shape either way, and stands upright in its column.
    if handling.vertical and (given.shape[0] > given.shape[1] or len(text) == 1):
        pixels = given if single.kind == "lstmf" else np.rot90(given)
    light = is_light_on_dark(pixels)
    dark_ink = 255 - pixels if light else pixels
    if fault := shape_fault(file, dark_ink, text):
        yield fault
        return
    if light:
        remedy = "Nothing to do: training prepares the model for such lines."
        yield Fault("light on dark", file, "the text is lighter than its ground", remedy, False)
    # Boxes and .lstmf files state the order on the page themselves.
    if single.kind not in ("box", "lstmf") and (cause := order_flaw(text)):
        remedy = "Compare the text with the image; if it is right, expect errors in such lines."
        yield Fault("order of text", single.where, cause, remedy, rejected=False)
    if marks := dropped_marks(single.text):
        cause = f"{describe(''.join(sorted(set(marks))))} is dropped from the text"
        remedy = "Nothing to do: these marks are not printed."
        yield Fault("invisible marks", single.where, cause, remedy, rejected=False)
    is_file = encoded is not None and pixels is given and isinstance(single.image, str)
    rendered = encoded is not None and decode.is_rendered(encoded)
    if encoded is None or pixels is not given:
        encoded = decode.encode_png(pixels)
    size = pixels.shape[1], pixels.shape[0]
    name = printable(single.where)
    image = single.image if isinstance(single.image, str) else single.where
    yield Line(
        *(name, text, size, encoded, pixel_digest(given), single.page, single.kind),
        file=image,
        place=place,
        ink=None if is_file else ink_of(dark_ink),
        rendered=rendered,
    )
