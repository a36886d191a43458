"""The table of single lines to correct or to exclude, which leaves the user's sources alone."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lstmcore.corpus.checks import Line, text_fault
from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.rules import Rules
from lstmcore.errors import InputError
from lstmcore.spreadsheet import read_table, write_table
from lstmcore.text.normalise import clean

if TYPE_CHECKING:
    from lstmcore.config.data import DataSettings

CORRECT, EXCLUDE = "correct", "exclude"


class Correction(NamedTuple):
    """A row. It holds only while the line of this name still says what it `was`."""

    line: str
    action: str
    was: str
    text: str = ""


class Outcome(NamedTuple):
    """Excluded lines by their positions, and the former texts of corrected ones by their names."""

    excluded: dict[int, Fault]
    uncorrected: dict[str, str]
    remarks: list[Fault]


def read_corrections(path: Path) -> list[Correction]:
    rows: dict[str, Correction] = {}
    for number, (line, action, was, text) in read_table(path, Correction._fields).items():
        row = Correction(line.strip(), action.strip().lower(), clean(was), clean(text))
        where = f"{path}:{number}"
        if row.action not in (CORRECT, EXCLUDE):
            raise InputError(where, f"the action is {action!r}", f"Write {CORRECT} or {EXCLUDE}.")
        if row.action == CORRECT and (fault := text_fault(where, text)):
            raise InputError(where, fault.cause, fault.remedy)
        if rows.setdefault(row.line, row) != row:
            raise InputError(where, f"an earlier row is also for {row.line}", "Keep one of them.")
    return list(rows.values())


def write_corrections(path: Path, rows: Iterable[Correction]) -> None:
    write_table(path, Correction._fields, rows)


def locate(rows: Sequence[Correction], names: Sequence[str]) -> dict[int, Correction]:
    """Find each row's line among `names`, also after the lines were moved to another folder.

    It is the only one whose path ends in the most parts of the row's. The better row wins a line.
    """
    by_file = defaultdict(list)
    for position, name in enumerate(names if rows else ()):
        by_file[_parts(name)[0]].append(position)
    matches = []
    for row in rows:
        shared = {at: _common_end(row.line, names[at]) for at in by_file[_parts(row.line)[0]]}
        most = max(shared.values(), default=0)
        if len(best := [at for at in shared if shared[at] == most]) == 1:
            matches.append((most, best[0], row))
    return {position: row for _, position, row in sorted(matches)}


def apply_corrections(data: DataSettings, lines: Sequence[Line]) -> Outcome:
    """Change the texts of `lines` in place. The user's replacements hold for corrections too.

    Count copies once before, or one would take an excluded line's place.
    """
    if not (path := data.corrections):
        return Outcome({}, {}, [])
    rows, rewritten = read_corrections(path), Rules.of(data).rewritten
    found = locate(rows, [line.name for line in lines])
    excluded, uncorrected, remarks = {}, {}, []
    for position, row in found.items():
        line, text = lines[position], clean(rewritten(row.text))
        if line.text not in (row.was, clean(rewritten(row.was))):
            if line.text != text:  # Else the user has mended the source as well.
                remarks.append(_unused(path, row, "its text has changed since"))
        elif row.action == EXCLUDE or not text:
            remedy = "Nothing to do, if that is meant."
            excluded[position] = Fault("excluded", line.name, f"{path} excludes it", remedy)
        else:
            line.text, uncorrected[line.name] = text, row.was
    used = set(found.values())
    remarks += [_unused(path, row, "it is not among the lines") for row in rows if row not in used]
    if uncorrected:
        cause = f"it corrects {counted(len(uncorrected), 'line')}"
        remedy = "Nothing to do: your files stay as they are."
        remarks.append(Fault("corrected", str(path), cause, remedy, rejected=False))
    return Outcome(excluded, uncorrected, remarks)


def _parts(name: str) -> list[str]:
    return unicodedata.normalize("NFC", name).split("/")[::-1]


def _common_end(name: str, other: str) -> int:
    pairs = zip(_parts(name), _parts(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _unused(path: Path, row: Correction, cause: str) -> Fault:
    remedy = f"Check the line, and delete its row from {path}."
    return Fault("unused correction", row.line, cause, remedy, rejected=False)
