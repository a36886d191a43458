"""Delivering files by atomic copy.

No rule declares these files, because Snakemake deletes a rule's outputs before it runs.
"""

import shutil
from contextlib import ExitStack
from pathlib import Path

from lstmcore.evaluation.documents import Document, read_document, write_document
from lstmcore.files import atomic
from lstmcore.steps.layout import RECORD


def deliver(files: dict[str, Path], destination: Path, record: Document, receipt: Path) -> None:
    """Copy `files` to their names in `destination`, none of them before all fit on the disk.

    Where a source does not exist, an older file of that name is removed.
    """
    present = {name: source for name, source in files.items() if source.exists()}
    record = record | {"files": sorted(present)}
    with ExitStack() as copies:
        for name, source in present.items():
            shutil.copyfile(source, copies.enter_context(atomic(destination / name)))
        write_document(destination / RECORD, record)
    for name in files.keys() - present.keys():
        (destination / name).unlink(missing_ok=True)
    write_document(receipt, record)


def is_delivered(destination: Path, receipt: Path) -> bool:
    """Tell whether `destination` still holds what `receipt` lists."""
    record = destination / RECORD
    if not (record.is_file() and record.read_bytes() == receipt.read_bytes()):
        return False
    return all((destination / name).is_file() for name in read_document(receipt)["files"])
