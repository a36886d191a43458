"""The files of one source, sorted by what they may be. Paths are strings, as in `filenames`."""
# ruff: noqa: PTH113, PTH118

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import Family, families_of, list_folder, split_suffix
from lstmcore.errors import InputError

MAX_DEPTH = 100
LEDGER = ".lstmcore.json"
"""The file in which a run lists what it has published."""


class Kin(NamedTuple):
    """The files of one stem in one folder."""

    folder: str
    stem: str
    files: Family


@dataclass
class Inventory:
    """What lies in a folder and below it: files that can be partners, and the others."""

    kin: list[Kin] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


def take_inventory(root: Path, skip: Path | None) -> Inventory:
    """List a folder with all in it, in a fixed order. The folder `skip` is left out."""
    found = Inventory()
    visited = {os.path.realpath(skip)} if skip else set()
    for folder, names in _walk(str(root), 0, visited, found.faults):
        families = families_of(folder, names)
        found.kin += [Kin(folder, stem, files) for stem, files in families.items()]
        if sum(map(len, families.values())) < len(names):
            others = (name for name in names if not split_suffix(name)[1])
            found.others += [os.path.join(folder, name) for name in others]
    return found


def is_run_folder(folder: str | Path) -> bool:
    """Whether a run of lstmcore has written into a folder."""
    marks = LEDGER, os.path.join("work", "plan.json")  # The second is lstmcore 0.1's.
    return any(os.path.isfile(os.path.join(folder, mark)) for mark in marks)


def _walk(
    folder: str, depth: int, visited: set[str], faults: list[Fault]
) -> Iterator[tuple[str, list[str]]]:
    """Yield each folder once, with its files' names. Links are followed."""
    visited.add(os.path.realpath(folder))
    try:
        names, folders = list_folder(folder)
    except OSError as error:
        cause = f"the folder cannot be read ({error.strerror})"
        faults.append(Fault("unreadable file", folder, cause, "Check its permissions."))
        return
    if depth > MAX_DEPTH:
        raise InputError(folder, f"folders are nested over {MAX_DEPTH} deep", "Flatten them.")
    if depth and is_run_folder(folder):
        return
    yield folder, names
    for name in folders:
        if os.path.realpath(os.path.join(folder, name)) not in visited:
            yield from _walk(os.path.join(folder, name), depth + 1, visited, faults)
