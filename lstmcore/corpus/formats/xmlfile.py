"""Parsing XML within limits. Entities are refused, and nothing outside the file is read."""

from collections.abc import Collection
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lstmcore.errors import InputError
from lstmcore.files import read_bytes

MAX_FILE_BYTES = 32 * 2**20
MAX_DEPTH = 100
MAX_NODES = 1_500_000


class _Enough(Exception):
    """The wanted element has been reached."""


class _Parser:
    """Builds a tree whose tags have no namespace, so that all versions of a format look alike."""

    def __init__(self, until: Collection[str]) -> None:
        self.builder, self.until = TreeBuilder(), until
        self.open: list[Element] = []

    def parse(self, data: bytes) -> Element:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self.builder.data
        parser.StartDoctypeDeclHandler = _doctype
        try:
            parser.Parse(data, True)
        except _Enough:
            return self.open[0]
        return self.builder.close()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.open.append(self.builder.start(name.rpartition(":")[2], attributes))
        if len(self.open) > MAX_DEPTH:
            _refuse(f"elements are nested more than {MAX_DEPTH} deep")
        if self.open[-1].tag in self.until:
            raise _Enough

    def _end(self, name: str) -> None:
        self.builder.end(self.open.pop().tag)


def read_xml(path: Path) -> Element:
    """Return the root element of a file."""
    return parse_xml(path, read_bytes(path, MAX_FILE_BYTES))


def parse_xml(path: Path, data: bytes, until: Collection[str] = ()) -> Element:
    """Return the root element. Parsing stops at the start tag of any element in `until`."""
    try:
        if data.count(b"<") + data.count(b"=") > MAX_NODES:
            _refuse(f"there are more than {MAX_NODES:,} tags and attributes")
        return _Parser(until).parse(data.lstrip())
    except (expat.ExpatError, ValueError, LookupError) as error:
        remedy = "Export it again as PAGE or ALTO, in UTF-8 and with one page per file."
        raise InputError(path, f"the XML cannot be read ({error})", remedy) from error


def _doctype(name: str, system: str | None, public: str | None, has_subset: int) -> None:
    if system or public or has_subset:
        _refuse("it has a DTD, which can declare entities")


def _refuse(cause: str) -> NoReturn:
    raise ValueError(cause)
