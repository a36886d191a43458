"""Reading hOCR, as HTML or XHTML."""

import math
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder

from lstmcore.corpus.formats import markup
from lstmcore.corpus.formats.xmlfile import MAX_DEPTH, MAX_FILE_BYTES, MAX_NODES
from lstmcore.corpus.records import Entry, Head, Layout, Point, Region
from lstmcore.errors import InputError
from lstmcore.files import read_text

_PAGE_CLASS = re.compile(rb"""class\s*=\s*["']?ocr_page""")
_PROPERTY = re.compile(r'(\w+)\s+(?:"([^"]*)"|([^;]*))')
# Tesseract gives a line the class of its block if that is a heading or the like.
_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
_WORDS = {"ocrx_word", "ocr_word"}
_NEVER_CLOSED = {"area", "base", "br", "col", "hr", "img", "input", "link", "meta", "wbr"}


def is_hocr(data: bytes) -> bool:
    """Whether a file has a page of hOCR."""
    return bool(_PAGE_CLASS.search(data))


def head(path: Path) -> Head:
    """Return the image that each page names."""
    names = (_properties(page).get("image", "") for page in _pages(path))
    return Head("hOCR", [name.strip("' ") for name in names])


def read(entry: Entry) -> list[Layout]:
    """Return the pages of a file."""
    path, layouts, count = Path(entry.file), [], 0
    for page in _pages(path):
        regions = []
        for line, angle in markup.turned_lines(page, _is_line, _angle):
            count += 1
            where = f"{path}#{line.get('id') or count}"
            regions.append(Region(where, _text(line), _outline(line), angle))
        words = _of_class(page, _WORDS)
        confidences = [markup.number(_properties(word).get("x_wconf"), -1) for word in words]
        size = markup.size_of(_properties(page).get("bbox", "").split()[2:])
        layouts.append(Layout(regions, size, 0 <= min(confidences, default=100) < 100))
    return layouts


class _Parser(HTMLParser):
    """Builds a tree. An end tag also closes the elements that were left open inside it."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._builder = path, TreeBuilder()
        self._open: list[str] = []

    def parse(self, text: str) -> Element:
        if text.count("<") + text.count("=") > MAX_NODES:
            raise self._refusal(f"there are more than {MAX_NODES:,} tags and attributes")
        self.handle_starttag("", [])
        try:
            self.feed(text)
        except AssertionError as error:  # How the library refuses an unknown declaration.
            raise self._refusal(str(error)) from error
        self.handle_endtag("")
        return self._builder.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _NEVER_CLOSED:
            return
        if tag == "p" and self._open[-1] == "p":
            self.handle_endtag(tag)
        self._builder.start(tag, {name: value or "" for name, value in attrs})
        self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise self._refusal(f"elements are nested more than {MAX_DEPTH} deep")

    def handle_endtag(self, tag: str) -> None:
        while tag in self._open and self._builder.end(self._open.pop()).tag != tag:
            pass

    def handle_data(self, data: str) -> None:
        self._builder.data(data)

    def _refusal(self, cause: str) -> InputError:
        remedy = "Export it again, with one page per file."
        return InputError(self._path, f"the hOCR cannot be read ({cause})", remedy)


def _pages(path: Path) -> list[Element]:
    pages = _of_class(_Parser(path).parse(read_text(path, MAX_FILE_BYTES)), {"ocr_page"})
    if not pages:
        raise InputError(path, "no element of the hOCR has the class ocr_page", "Export it again.")
    return pages


def _of_class(element: Element, classes: set[str]) -> list[Element]:
    return [one for one in element.iter() if _has_class(one, classes)]


def _has_class(element: Element, classes: set[str]) -> bool:
    return not classes.isdisjoint(element.get("class", "").split())


def _is_line(element: Element) -> bool:
    return _has_class(element, _LINES) and len(_of_class(element, _LINES)) == 1


def _properties(element: Element) -> dict[str, str]:
    found = _PROPERTY.findall(element.get("title", ""))
    return {name: quoted or plain for name, quoted, plain in found}


def _angle(element: Element, inherited: float) -> float:
    """Add the slope of the baseline, which is measured with y running down, to `textangle`."""
    properties = _properties(element)
    baseline = markup.numbers(properties.get("baseline", "").split())
    skew = math.degrees(math.atan(baseline[0])) if len(baseline) == 2 else 0.0
    return (markup.number(properties.get("textangle")) or inherited) - skew


def _text(line: Element) -> str:
    whole, words = _visible(line), _of_class(line, _WORDS)
    # Tesseract writes each character of a word on a row of its own if it gives their boxes.
    texts = [re.sub(r"\s*\n\s*", "", _visible(word)) for word in words]
    if not words or "".join(whole.split()) != "".join("".join(texts).split()):
        return " ".join(whole.split())
    return markup.join_words(list(map(markup.Word, texts, map(_outline, words), strict=True)))


def _visible(element: Element) -> str:
    """Return the text, less the other readings that Tesseract and the standard can list."""
    if element.tag == "del" or element.get("id", "").startswith(("lstm_choices", "symbol_")):
        return ""
    return (element.text or "") + "".join(_visible(one) + (one.tail or "") for one in element)


def _outline(element: Element) -> list[Point]:
    properties = _properties(element)
    return markup.points(properties.get("poly", "")) or markup.points(properties.get("bbox", ""))
