"""Which files belong together by their names, and where a named file lies.

Paths are strings and go through `os.path`: a `Path` for each of 200,000 files costs seconds.
"""
# ruff: noqa: PTH100, PTH110, PTH112, PTH113, PTH118, PTH119, PTH120

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lstmcore.corpus.records import IMAGE_SUFFIXES

TEXT_SUFFIX = ".gt.txt"
# Where a line has several images, the earliest of these is used, as in tesstrain.
LINE_SUFFIXES = (".png", ".bin.png", ".nrm.png", ".raw.png", *IMAGE_SUFFIXES[1:])

_PARTNERS = (TEXT_SUFFIX, ".box", ".lstmf", ".xml", *sorted(LINE_SUFFIXES, key=len, reverse=True))
Family = dict[str, str]
"""The files of one folder that share a stem, by their suffix in lower case."""


def stem_of(path: str) -> str:
    """Return a file's name without its folder and without a suffix such as `.bin.png`."""
    return split_suffix(os.path.basename(path))[0]


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """Return the sorted names of the files and of the folders, less hidden ones."""
    names, folders = [], []
    with os.scandir(folder or ".") as listing:
        for item in listing:
            if item.name.startswith(".") or item.name == "__MACOSX":
                continue
            if not item.is_symlink() and item.is_file():
                names.append(item.name)
            elif os.path.isdir(item):
                folders.append(item.name)
            elif os.path.isfile(item) or not os.path.exists(item):
                names.append(item.name)  # A broken link is reported when it is read.
    return sorted(names), sorted(folders)


def split_suffix(name: str) -> tuple[str, str]:
    """Split off a known suffix. The stem is in NFC, because macOS may store either form."""
    lower = name[-10:].lower()
    suffix = next((suffix for suffix in _PARTNERS if lower.endswith(suffix)), "")
    return unicodedata.normalize("NFC", name[: len(name) - len(suffix)]), suffix


def families_of(folder: str, names: list[str]) -> dict[str, Family]:
    families: dict[str, Family] = defaultdict(dict)
    prefix = os.path.join(folder, "")
    for name in names:
        stem, suffix = split_suffix(name)
        if suffix == TEXT_SUFFIX and stem.lower().endswith((".bin", ".nrm", ".raw")):
            stem = stem[:-4]
        if suffix:
            # Names that differ only in their Unicode form or their suffix's case stay apart.
            families[name if suffix in families[stem] else stem][suffix] = prefix + name
    return families


def families_in(folder: str) -> dict[str, Family]:
    try:
        return families_of(folder, list_folder(folder)[0])
    except OSError:
        return {}


def images_of(family: Family) -> list[str]:
    return [family[suffix] for suffix in LINE_SUFFIXES if suffix in family]


def locate(name: str, index: str) -> str | None:
    """Find a file that a list or table names: from its folder, the two above, or from here."""
    folder = os.path.dirname(index)
    above = os.path.dirname(os.path.abspath(folder))
    return first_file((folder, above, os.path.dirname(above), ""), [name])


def first_file(folders: Iterable[str], names: list[str]) -> str | None:
    for folder in folders:
        for name in filter(None, names):
            for spelling in _spellings(name):
                if os.path.isfile(path := os.path.join(folder, spelling)):
                    return path
    return None


def _spellings(name: str) -> Iterator[str]:
    yield name
    for form in ("NFC", "NFD"):
        yield unicodedata.normalize(form, name.replace("\\", "/"))
