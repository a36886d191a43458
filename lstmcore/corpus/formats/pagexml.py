"""Reading PAGE XML."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from lstmcore.corpus.formats import markup
from lstmcore.corpus.formats.xmlfile import read_xml
from lstmcore.corpus.records import Entry, Head, Layout, Point, Region

_INDEX_ZERO = re.compile(rb"""TextEquiv\s[^<>]{0,200}\bindex\s*=\s*["']0["']""")


def head(root: Element, data: bytes) -> Head:
    """Describe a file from its start, which is parsed, and from its bytes."""
    page = root.find("Page")
    named = "" if page is None else page.get("imageFilename", "")
    return Head("PAGE", [named.strip()], bool(_INDEX_ZERO.search(data)))


def read(entry: Entry) -> list[Layout]:
    """Return the one page of a file."""
    path = Path(entry.file)
    page = markup.only_page(read_xml(path), path)
    lines = list(markup.turned_lines(page, lambda element: element.tag == "TextLine", _angle))
    regions = [
        Region(
            f"{path}#{line.get('id', number)}",
            _text(line, entry.truth_at_zero),
            _outline(line),
            angle,
        )
        for number, (line, angle) in enumerate(lines, 1)
    ]
    chosen = [found[0] for line, _ in lines if (found := _versions(line, entry.truth_at_zero))]
    recognised = bool(chosen) and all(markup.number(one.get("conf"), 1) < 1 for one in chosen)
    size = markup.size_of(map(page.get, ("imageWidth", "imageHeight")))
    return [Layout(regions, size, recognised)]


def _angle(element: Element, inherited: float) -> float:
    """A region's orientation takes the place of the page's, and that of its text adds to it."""
    angle = markup.number(element.get("orientation")) or inherited
    return angle + markup.number(element.get("readingOrientation"))


def _versions(element: Element, truth_at_zero: bool) -> list[Element]:
    """List the transcriptions that may be the truth, from the lowest index on."""
    versions = [one for one in element.findall("TextEquiv") if _content(one).strip()]
    versions.sort(key=_index)
    return [one for one in versions if not truth_at_zero or _index(one) <= 0]


def _index(version: Element) -> float:
    return markup.number(version.get("index"), -1)


def _content(version: Element) -> str:
    return version.findtext("Unicode") or version.findtext("PlainText") or ""


def _text(element: Element, truth_at_zero: bool) -> str:
    """Take the element's own transcription, or else that of its words or glyphs."""
    if versions := _versions(element, truth_at_zero):
        return _content(versions[0])
    if truth_at_zero and _versions(element, False):
        return ""  # The words and glyphs of uncorrected OCR are OCR too, whatever their index.
    is_line = element.tag == "TextLine"
    parts = element.findall("Word" if is_line else "Glyph")
    texts = [_text(part, truth_at_zero) for part in parts]
    if not all(texts):
        return ""
    if is_line:
        return markup.join_words(list(map(markup.Word, texts, map(_outline, parts), strict=True)))
    return "".join(texts)


def _outline(element: Element) -> list[Point]:
    coords = element.find("Coords")
    if coords is None:
        return []
    if "points" in coords.attrib:
        return markup.points(coords.attrib["points"])
    return markup.points(" ".join(f"{point.get('x')},{point.get('y')}" for point in coords))
