"""Delivering files by atomic copy.

No rule declares these files, because Snakemake deletes a rule's outputs before it runs.
"""

import shutil
from contextlib import ExitStack
from pathlib import Path

from lstmcore.documents import Document, read_document, write_document
from lstmcore.files import atomic
from lstmcore.runfolder.layout import RECORD


def deliver(files: dict[str, Path], destination: Path, record: Document, receipt: Path) -> None:
    """Copy `files` to their names in `destination`, none of them before all fit on the disk."""
    earlier = _record(destination).get("files", [])
    record = record | {"files": sorted(files)}
    with ExitStack() as copies:
        for name, source in files.items():
            shutil.copyfile(source, copies.enter_context(atomic(destination / name)))
        write_document(destination / RECORD, record)
    for name in set(earlier) - files.keys():
        (destination / name).unlink(missing_ok=True)
    write_document(receipt, record)


def is_delivered(destination: Path, run_id: str | None) -> bool:
    """Tell whether `destination` holds the files of this run or, for None, of a sweep's best."""
    record = _record(destination)
    return record.get("run", "") == run_id and all(
        (destination / name).is_file() for name in record["files"]
    )


def _record(destination: Path) -> Document:
    return read_document(destination / RECORD) if (destination / RECORD).is_file() else {}
