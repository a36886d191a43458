"""Delivering files by atomic copy, and keeping those that they replace.

No rule declares these files, because Snakemake deletes a rule's outputs before it runs.
"""

import itertools
import shutil
from contextlib import ExitStack
from pathlib import Path

from lstmcore.documents import Document, write_document
from lstmcore.files import atomic, remove_leftovers
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import file_digest
from lstmcore.runfolder.ledger import Ledger


def keep_earlier(ledger: Ledger, name: str, files: dict[str, Path]) -> Path | None:
    """Copy the published files to earlier/N, if `files` replace a model or the user's edits."""
    folder = ledger.folder
    names = [each for each in _replaced(ledger, name) if _has_content(folder / each)]
    model = layout.model_file(folder, name).name
    precious = {
        each: file_digest(folder / each)
        for each in names
        if each == model or not ledger.is_unaltered(each)
    }
    lost = [each for each in precious if precious[each] != file_digest(files.get(each, ""))]
    if not lost:
        return None
    for number in itertools.count(1):
        place = folder / layout.EARLIER / str(number)
        if not place.exists():
            break
        # An interrupted attempt may have kept them already.
        is_last = not place.with_name(str(number + 1)).exists()
        if is_last and all(file_digest(place / each) == precious[each] for each in lost):
            return place
    partial = place.with_name(".lstmcore-partial")
    shutil.rmtree(partial, ignore_errors=True)
    for each in names:
        with atomic(partial / each) as copy:
            shutil.copy2(folder / each, copy)
    return partial.rename(place)


def deliver(
    ledger: Ledger, name: str, files: dict[str, Path], record: Document, receipt: Path
) -> None:
    """Copy `files` to their names, none of them before all fit on the disk.

    The `record` becomes run.json and, last of all, the `receipt`.
    """
    folder = ledger.folder
    draft = receipt.with_suffix(".draft")
    write_document(draft, record | {"files": sorted(files)})
    files = files | {layout.RECORD: draft}
    ledger.refuse_foreign(files)
    with ExitStack() as copies:
        for each, source in files.items():
            remove_leftovers(folder / each)
            shutil.copyfile(source, copies.enter_context(atomic(folder / each)))
        for each in set(_replaced(ledger, name)) - files.keys():
            (folder / each).unlink(missing_ok=True)
        digests = {each: file_digest(source) for each, source in files.items()}
        Ledger(folder, digests, record["run"]).write()
    draft.replace(receipt)


def _replaced(ledger: Ledger, name: str) -> list[str]:
    return [each for each in layout.written_names(name, sweep=True) if each in ledger.files]


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
