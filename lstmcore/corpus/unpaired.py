"""Which faults the files of a scan come to that have found no partner. `leftovers` words them."""
# ruff: noqa: PTH100, PTH118, PTH120

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lstmcore.corpus import leftovers
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import images_of
from lstmcore.corpus.gathering import Gathering, Waiting
from lstmcore.corpus.inventory import Kin
from lstmcore.corpus.records import Scan

_LINE_KINDS = {"gt.txt", "txt"}


class Unpaired:
    """What pairing leaves over, beside the spare images of `found`, and what explains it."""

    def __init__(self, found: Gathering) -> None:
        self._found = found
        self.unread: list[tuple[Scan, Fault]] = []  # tables that give no entry
        self.lone: list[Waiting] = []  # texts of lines that get no image
        self.disputed: set[str] = set()  # folders that are rivals for the same texts
        self.partly_used: set[str] = set()
        # By folder of images, the kinds of the texts elsewhere that have taken some.
        self.kinds_apart: dict[str, set[str]] = defaultdict(set)

    def tell(self) -> None:
        """Add them to the faults of their scans."""
        found = self._found
        spare: dict[Scan, list[Kin]] = defaultdict(list)
        for scan, kin in found.spare:
            is_by_product = found.workspaces.lists_any(kin.files.values())
            if kin.folder not in self.disputed and not is_by_product:
                spare[scan].append(kin)
        for scan, fault in self.unread:
            spare[scan] = self._blame_table(scan, fault, spare[scan])
        lone: dict[Scan, list[Waiting]] = defaultdict(list)
        for one in self.lone:
            if one.entry.file in found.perhaps_books:
                raise leftovers.no_index(one.entry.file)
            lone[one.scan].append(one)
        everywhere = {entry.kind for scan in found.scans for entry in scan.entries}
        for scan in found.scans:
            kinds = {entry.kind for entry in scan.entries} or everywhere
            faults = [
                *self._texts_left(scan, lone[scan]),
                *self._images_left(spare[scan], kinds <= _LINE_KINDS),
            ]
            inventory = found.inventories.get(scan)
            is_explained = any(one.rejected for one in scan.faults) or any(
                one.kind != leftovers.MISSING for one in faults
            )
            gave = scan in found.gave_images or any(
                kin.folder in self.disputed for kin in (inventory.kin if inventory else ())
            )
            if inventory and not (scan.entries or gave or is_explained):
                lines = sum(fault.lines for fault in faults if fault.rejected)
                faults = [leftovers.found_instead(str(scan.source), inventory, lines)]
            scan.faults += faults

    def _blame_table(self, scan: Scan, fault: Fault, spare: list[Kin]) -> list[Kin]:
        """Tell of a table that gave no line. It answers for the spare images below its folder."""
        inside = os.path.join(os.path.dirname(fault.where), "")
        left = [kin for kin in spare if not images_of(kin.files)[0].startswith(inside)]
        is_loss = not scan.entries or (
            len(left) < len(spare) and fault.kind != "not a transcription"
        )
        lines = max(fault.lines, len(spare) - len(left))
        scan.faults.append(replace(fault, lines=lines) if is_loss else fault.as_remark())
        return left

    def _texts_left(self, scan: Scan, lone: list[Waiting]) -> Iterator[Fault]:
        if not lone:
            return
        paired = {(os.path.dirname(entry.file), entry.kind) for entry in scan.entries}
        groups = defaultdict(list)
        for one in lone:
            image = one.entry.images[0]
            doubt = replace(image, where=one.folder) if isinstance(image, Fault) else None
            groups[os.path.dirname(one.entry.file), one.entry.kind, doubt].append(one.entry.file)
        for (folder, kind, doubt), files in groups.items():
            is_alone = (folder, kind) not in paired
            # A .txt file in a folder may be anything, such as a README.
            is_meant = kind != "txt" or scan not in self._found.inventories
            if doubt:
                yield replace(doubt, lines=len(files))
            elif is_meant or not is_alone:
                yield from leftovers.without_image(files, is_alone, rejected=is_meant)

    def _images_left(self, spare: list[Kin], only_lines: bool) -> Iterator[Fault]:
        found, by_folder = self._found, defaultdict(list)
        for kin in spare:
            by_folder[kin.folder].append(kin)
        for folder, images in by_folder.items():
            kinds = found.paired_images[os.path.abspath(folder)] | self.kinds_apart[folder]
            is_alone = not kinds and folder not in self.partly_used
            # Beside pages and tables, a spare image is rarely a line that lost its text.
            are_lines = only_lines or not _LINE_KINDS.isdisjoint(kinds)
            yield from leftovers.without_text(images, is_alone, are_lines)
