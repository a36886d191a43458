"""Which files belong together by their names.

Paths are strings and go through `os.path`: a `Path` for each of 200,000 files costs seconds.
"""
# ruff: noqa: PTH110, PTH112, PTH113, PTH118

import os
import unicodedata
from collections import defaultdict

from lstmcore.corpus.records import IMAGE_SUFFIXES

TEXT_SUFFIX = ".gt.txt"
PREDICTION_SUFFIX = ".pred.txt"  # Calamari's reading of a line
PAGE_SUFFIXES = (".xml", ".hocr", ".html", ".xhtml")
# Where a line has several images, the earliest of these is used, as in tesstrain.
LINE_SUFFIXES = (".png", ".bin.png", ".nrm.png", ".raw.png", *IMAGE_SUFFIXES[1:])

_KNOWN = {TEXT_SUFFIX, PREDICTION_SUFFIX, ".txt", ".box", ".lstmf", *PAGE_SUFFIXES, *LINE_SUFFIXES}
_IMAGE_RANKS = {suffix: rank for rank, suffix in enumerate(LINE_SUFFIXES)}

Family = dict[str, str]
"""The files of one folder that share a stem, by their suffix in lower case."""


def stem_of(path: str) -> str:
    """Return a file's name without its folder and without a suffix such as `.bin.png`."""
    return split_suffix(path[path.rfind(os.sep) + 1 :])[0]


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
    last = name.rfind(".")
    for start in (name.rfind(".", 0, last), last):
        if start >= 0 and (suffix := name[start:].lower()) in _KNOWN:
            return unicodedata.normalize("NFC", name[:start]), suffix
    return unicodedata.normalize("NFC", name), ""


def families_of(folder: str, names: list[str]) -> dict[str, Family]:
    """Group the files that have a known suffix by their stems."""
    families: dict[str, Family] = defaultdict(dict)
    prefix = os.path.join(folder, "")
    for name in names:
        stem, suffix = split_suffix(name)
        if suffix.endswith(".txt"):
            # Texts are also named after the whole name of their image, as in `a.png.txt`.
            inner, image_suffix = split_suffix(stem)
            if image_suffix in _IMAGE_RANKS:
                stem = inner
            elif stem[-4:].lower() in (".bin", ".nrm", ".raw"):
                stem = stem[:-4]
        if suffix:
            # Names that differ only in their Unicode form or their suffix's case stay apart.
            families[name if suffix in families[stem] else stem][suffix] = prefix + name
    return dict(families)


def families_in(folder: str) -> dict[str, Family]:
    """Group the files of a folder. One that cannot be listed has none."""
    try:
        return families_of(folder, list_folder(folder)[0])
    except OSError:
        return {}


def images_of(family: Family) -> list[str]:
    """List the images of a family, the one to use first."""
    suffixes = sorted(family.keys() & _IMAGE_RANKS.keys(), key=_IMAGE_RANKS.__getitem__)
    return [family[suffix] for suffix in suffixes]
