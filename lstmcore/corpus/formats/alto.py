"""Reading ALTO."""

from pathlib import Path
from xml.etree.ElementTree import Element

from lstmcore.corpus.formats import markup
from lstmcore.corpus.formats.xmlfile import read_xml
from lstmcore.corpus.records import Entry, Head, Layout, Point, Region
from lstmcore.errors import InputError

_HYPHENS = tuple("-‐‑⸗¬=" + markup.SOFT_HYPHEN)


def head(root: Element, data: bytes) -> Head:
    """Describe a file from its start, which is parsed."""
    return Head("ALTO", [(root.findtext(".//fileName") or "").strip()])


def read(entry: Entry) -> list[Layout]:
    """Return the one page of a file."""
    path = Path(entry.file)
    root = read_xml(path)
    page = markup.only_page(root, path)
    size = markup.size_of(map(page.get, ("WIDTH", "HEIGHT")))
    unit = (root.findtext(".//MeasurementUnit") or "pixel").strip().lower()
    if size is None and unit != "pixel":
        cause = f"positions are in {unit}, but the page has no WIDTH and HEIGHT"
        raise InputError(path, cause, "Add them, or export in pixels.")
    lines = markup.turned_lines(page, lambda element: element.tag == "TextLine", _angle)
    regions = [
        Region(f"{path}#{line.get('ID', number)}", _text(line), _outline(line), angle)
        for number, (line, angle) in enumerate(lines, 1)
    ]
    confidences = [markup.number(word.get("WC"), -1) for word in page.iter("String")]
    return [Layout(regions, size, 0 <= min(confidences, default=1) < 1)]


def _angle(element: Element, inherited: float) -> float:
    return markup.number(element.get("ROTATION")) or inherited


def _text(line: Element) -> str:
    """Join the strings, at the SP elements if the line has any, and end with one hyphen at most."""
    strings = line.findall("String")
    if line.find("SP") is None:
        words = [markup.Word(string.get("CONTENT", ""), _outline(string)) for string in strings]
        text = markup.join_words(words)
    else:
        pieces = (child for child in line if child.tag in ("String", "SP"))
        text = "".join(" " if one.tag == "SP" else one.get("CONTENT", "") for one in pieces)
    text, hyphen = text.rstrip(), line.find("HYP")
    is_broken = hyphen is not None or (strings and strings[-1].get("SUBS_TYPE") == "HypPart1")
    if not text or not is_broken or text.endswith(_HYPHENS):
        return text
    mark = "" if hyphen is None else hyphen.get("CONTENT", "")
    # Some programs write a soft hyphen as its number.
    return text + ("-" if mark in ("", "173") else mark)


def _outline(element: Element) -> list[Point]:
    polygon = element.find("Shape/Polygon")
    if polygon is not None and (points := markup.points(polygon.get("POINTS", ""))):
        return points
    box = markup.numbers(element.get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
    if not box or min(box[2:]) <= 0:
        return []
    left, top, width, height = box
    return [(left, top), (left + width, top + height)]
