"""Reading PAGE XML and ALTO."""

import math
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from lstmcore.corpus.records import Point, Region
from lstmcore.corpus.xmlfile import parse_xml
from lstmcore.errors import LstmcoreError

KINDS = {"PcGts": "PAGE", "alto": "ALTO"}
MAX_POINTS = 50_000
MAX_COORDINATE = 1e7


def read_head(path: Path) -> tuple[str | None, str]:
    """Return the kind of an XML file, None if it is foreign, and the image that it names."""
    root = parse_xml(path, until=("Page", "Layout"))
    page = root.find("Page")
    named = page.get("imageFilename") if page is not None else root.findtext(".//fileName")
    return KINDS.get(root.tag), (named or "").strip()


def read_layout(path: Path) -> tuple[list[Region], Point | None]:
    """Return the lines of a page, and the size of the page in the units of their outlines."""
    root = parse_xml(path)
    pages = list(root.iter("Page"))
    if len(pages) != 1:
        raise LstmcoreError(f"{path}: the file has {len(pages)} pages. Export one page per file.")
    if root.tag == "alto":
        size = _size(pages[0], "WIDTH", "HEIGHT")
        unit = (root.findtext(".//MeasurementUnit") or "pixel").strip().lower()
        if size is None and unit != "pixel":
            raise LstmcoreError(
                f"{path}: positions are in {unit}, but the page has no WIDTH and HEIGHT. "
                "Add them, or export in pixels."
            )
        id_name, text_of, outline_of = "ID", _alto_text, _alto_outline
    else:
        size = _size(pages[0], "imageWidth", "imageHeight")
        id_name, text_of, outline_of = "id", _page_text, _page_outline
    regions = [
        Region(f"{path}#{line.get(id_name, number)}", text_of(line), outline_of(line))
        for number, line in enumerate(pages[0].iter("TextLine"), 1)
    ]
    return regions, size


def _page_text(element: Element) -> str:
    """Take the transcription with the lowest index, or else that of the words or glyphs."""
    versions = sorted(element.findall("TextEquiv"), key=lambda item: _numbers([item.get("index")]))
    for version in versions:
        text = version.findtext("Unicode") or version.findtext("PlainText") or ""
        if text.strip():
            return text
    part, separator = ("Word", " ") if element.tag == "TextLine" else ("Glyph", "")
    parts = [_page_text(child) for child in element.findall(part)]
    return separator.join(parts) if all(parts) else ""


def _page_outline(line: Element) -> list[Point]:
    coords = line.find("Coords")
    if coords is None:
        return []
    if "points" in coords.attrib:
        return _points(coords.attrib["points"])
    return _points(" ".join(f"{point.get('x')},{point.get('y')}" for point in coords))


def _alto_text(element: Element) -> str:
    """Join the strings: at SP elements, or everywhere if the line has none."""
    gap = " " if element.find("SP") is None else ""
    pieces = []
    for child in element:
        if child.tag == "String":
            pieces.append(gap + child.get("CONTENT", ""))
        elif child.tag == "SP":
            pieces.append(" ")
        elif child.tag == "HYP":
            # A soft hyphen, which some programs write as its number, is printed as a hyphen.
            mark = child.get("CONTENT", "")
            pieces.append("-" if mark in ("", "\xad", "173") else mark)
    return "".join(pieces)


def _alto_outline(line: Element) -> list[Point]:
    polygon = line.find("Shape/Polygon")
    if polygon is not None and (points := _points(polygon.get("POINTS", ""))):
        return points
    box = _numbers(line.get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
    if not box or min(box[2:]) <= 0:
        return []
    left, top, width, height = box
    return [(left, top), (left + width, top + height)]


def _size(page: Element, *names: str) -> Point | None:
    size = _numbers(map(page.get, names))
    return (size[0], size[1]) if size and min(size) >= 1 else None


def _points(text: str) -> list[Point]:
    words = text.replace(",", " ").split(maxsplit=2 * MAX_POINTS)
    numbers = _numbers(word.strip("()") for word in words)
    return [] if len(numbers) % 2 else list(zip(numbers[0::2], numbers[1::2], strict=True))


def _numbers(words: Iterable[str | None]) -> list[float]:
    """Read all of the words as numbers, or none of them."""
    try:
        numbers = [float(word or "") for word in words]
    except ValueError:
        return []
    usable = all(math.isfinite(number) and abs(number) < MAX_COORDINATE for number in numbers)
    return numbers if usable else []
