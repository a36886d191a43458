"""Tables and lists, with the files that they name. Paths are strings, as in `filenames`."""
# ruff: noqa: PTH119, PTH122, PTH123

import os
from collections.abc import Collection, Container
from pathlib import Path

from lstmcore.corpus import leftovers
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.formats import tables
from lstmcore.corpus.pairing import Resolver
from lstmcore.corpus.records import Entry
from lstmcore.files import read_text

TABLE_SUFFIXES = (".tsv", ".csv", ".jsonl")
# PPOCRLabel's record of progress, and its uncorrected OCR.
_NO_TABLES = ("fileState.txt", "Cache.cach")


def may_be_table(path: str, stems: Container[str], by_content: bool) -> bool:
    """Judge a file of a folder by its name, or else `by_content`."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix in leftovers.OTHER_KINDS or os.path.basename(path) in _NO_TABLES:
        return False
    if suffix in TABLE_SUFFIXES or not by_content:
        return suffix in TABLE_SUFFIXES
    try:
        with open(path, "rb") as file:
            start = file.read(tables.HEAD_CHARACTERS)
    except OSError:
        return False
    # A table in another encoding must be recognised, so that reading it can say so.
    return tables.is_table(start.replace(b"\0", b"").decode("utf-8-sig", "ignore"), stems)


def table_entry(
    path: str, stems: Container[str], resolver: Resolver, given: Collection[str]
) -> tuple[Entry | None, list[Fault]]:
    """Read a table and find its images. There is no entry if no row has one."""
    table = tables.read_table(Path(path), read_text(path, tables.MAX_FILE_BYTES), stems)
    names = [(number, cells[table.image_at].strip()) for number, cells in table.rows]
    images = locate_all(path, names, resolver, given)
    if isinstance(images, Fault):
        return None, [*table.faults, images]
    return Entry("table", path, images, table) if images else None, table.faults


def locate_all(
    index: str, names: list[tuple[int, str]], resolver: Resolver, given: Collection[str]
) -> list[str | Fault] | Fault:
    """Find the files of numbered rows from one base folder. One fault stands for all of them."""
    base, *rivals = resolver.bases(index, [name for _, name in names], given)
    if rivals:
        return leftovers.not_unique(index, [base, *rivals], len(names))
    found = [resolver.file_in(base, name) if name else None for _, name in names]
    if not any(found):
        found = [resolver.from_elsewhere(index, name) for _, name in names]
    if names[1:] and not any(found):
        cause = f"none of the files that it names is found, such as {names[0][1][:200]!r}"
        remedy = "Give their folder as well, or write each path from the folder of this file."
        return Fault(leftovers.MISSING, index, cause, remedy, lines=len(names))
    remedy = f"Put it there, or remove the row. The paths of this file start in {base or '.'}."
    return [
        file or Fault(leftovers.MISSING, f"{index}:{row}", f"there is no {name[:200]!r}", remedy)
        for file, (row, name) in zip(found, names, strict=True)
    ]
