"""Which files in a folder of results are ours. No other is ever overwritten or deleted."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lstmcore.corpus.inventory import LEDGER, is_run_folder
from lstmcore.documents import read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import file_digest

# In these, we overwrite and delete without asking whose a file is.
OWN_FOLDERS = (layout.WORK, layout.LOGS, layout.DEBUG, ".snakemake")


@dataclass(frozen=True)
class Ledger:
    """The digest of each published file as it was written, and who published them."""

    folder: Path
    files: dict[str, str] = field(default_factory=dict)
    publisher: str = ""

    def is_unaltered(self, name: str) -> bool:
        return self.files.get(name) == file_digest(self.folder / name)

    def is_intact(self, publisher: str) -> bool:
        """Tell whether the folder still holds all that this run, or the sweep, published."""
        return self.publisher == publisher and all(map(self.is_unaltered, self.files))

    def refuse_foreign(self, names: Iterable[str]) -> None:
        """Stop if a file that we did not write has one of these names."""
        present = (name for name in names if os.path.lexists(self.folder / name))
        if foreign := [name for name in present if name not in self.files]:
            raise LstmcoreError(
                f"{self.folder}: the run would overwrite {', '.join(foreign)}, which lstmcore did "
                "not write. Choose another --name or --output, or move that away."
            )

    def write(self) -> None:
        write_document(self.folder / LEDGER, {"publisher": self.publisher, "files": self.files})


def read_ledger(folder: Path) -> Ledger:
    """A folder of lstmcore 0.1 has no ledger, but its run.json lists what was published."""
    with suppress(LstmcoreError, TypeError):
        return Ledger(folder, **read_document(folder / LEDGER))
    with suppress(LstmcoreError, TypeError, KeyError):
        record = read_document(folder / layout.RECORD)
        if record["versions"]["lstmcore"]:
            return Ledger(folder, dict.fromkeys([*record["files"], layout.RECORD], ""))
    return Ledger(folder)


def refuse_foreign_folder(folder: Path, names: Iterable[str]) -> None:
    """Stop unless a run can write its own folders and the files `names` here."""
    ledger = read_ledger(folder)
    if not ledger.files and not is_run_folder(folder):
        names = [*names, *(name for name in OWN_FOLDERS if not _is_empty_folder(folder / name))]
    ledger.refuse_foreign(names)


def claim(folder: Path) -> None:
    """Mark a folder as a run's, before anything else is written to it."""
    if not os.path.lexists(folder / LEDGER):
        read_ledger(folder).write()


def _is_empty_folder(path: Path) -> bool:
    with suppress(OSError):
        return not any(path.iterdir())
    return False
