"""Reading a METS file: which files belong to a page, and which of them hold the truth."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lstmcore.corpus.formats.xmlfile import read_xml
from lstmcore.corpus.records import IMAGE_SUFFIXES

# The groups that hold the scans as they are, the likeliest first.
_ORIGINALS = ("OCR-D-IMG", "IMG", "IMAGE", "IMAGES", "MASTER", "MAX", "DEFAULT")
_TEXT_SUFFIXES = (".xml", ".hocr", ".html", ".xhtml")


class Workspace(NamedTuple):
    """The local files of a METS file.

    `texts` has the page files to read, and `passed_over` the others by group. `scans` has the
    image of each for which that is certain. `has_truth` is set if a group is named as the truth.
    """

    texts: list[str]
    passed_over: dict[str, list[str]]
    images: list[str]
    scans: dict[str, str]
    has_truth: bool


def read(path: Path, locate: Callable[[str], str | None]) -> Workspace:
    """`locate` finds the file that a link names. Nothing is fetched from elsewhere."""
    root = read_xml(path)
    files: dict[str, tuple[str, str]] = {}
    for group in root.iter("fileGrp"):
        for file in group.findall("file"):
            if found := next(filter(None, map(locate, _links(file))), None):
                files[file.get("ID", "")] = group.get("USE") or group.get("ID", ""), found
    texts = {key: one for key, one in files.items() if one[1].lower().endswith(_TEXT_SUFFIXES)}
    images = {key: one for key, one in files.items() if one[1].lower().endswith(IMAGE_SUFFIXES)}

    scans = {}
    for page in root.iter("div"):
        keys = [one.get("FILEID", "") for pointer in page.findall("fptr") for one in pointer.iter()]
        if scan := _original([images[key] for key in keys if key in images]):
            scans.update({texts[key][1]: scan for key in keys if key in texts})

    has_truth = any("GT" in _words(group) for group, _ in texts.values())
    workspace = Workspace([], {}, [file for _, file in images.values()], scans, has_truth)
    for use, text in texts.values():
        if "GT" in _words(use) if has_truth else _words(use).isdisjoint(("OCR", "FULLTEXT")):
            workspace.texts.append(text)
        else:
            workspace.passed_over.setdefault(use, []).append(text)
    return workspace


def _links(file: Element) -> Iterator[str]:
    for place in file.findall("FLocat"):
        yield from (value for name, value in place.items() if name.rpartition(":")[2] == "href")


def _words(group: str) -> set[str]:
    return set(re.findall("[A-Z]+", group.upper().removeprefix("OCR-D")))


def _original(images: list[tuple[str, str]]) -> str | None:
    """Choose the scan among the images of a page, by their groups."""
    named = ([file for group, file in images if group.upper() == name] for name in _ORIGINALS)
    files = set(next(filter(None, named), [file for _, file in images]))
    return files.pop() if len(files) == 1 else None
