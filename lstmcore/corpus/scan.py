"""Scanning sources: their files, with each text paired with its image.

Files of one stem in one folder pair up first (`gathering`). The images that are left go to texts
in other folders, to tables and to plain .txt files, in the order of how sure those are to be the
truth. No setting is needed for any of this. Paths are strings, as in `filenames`.
"""
# ruff: noqa: PTH100, PTH118, PTH120

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lstmcore.corpus import indexes, leftovers, page_texts
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import images_of
from lstmcore.corpus.formats import columns
from lstmcore.corpus.gathering import Gathering, Waiting
from lstmcore.corpus.inventory import Kin
from lstmcore.corpus.pairing import ImageFolders, Wish
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.records import Entry, Scan
from lstmcore.errors import LstmcoreError

__all__ = ["Scan", "scan_all"]

_LINE_KINDS = {"gt.txt", "txt"}


def scan_all(sources: Iterable[Path], skip: Path | None = None) -> Iterator[Scan]:
    """Scan folders and files. The texts of one may take their images from another.

    The folder `skip` is left out where it lies inside.
    """
    found = Gathering(sources, skip)
    _Pairing(found).run()
    yield from found.scans


class _Pairing:
    """Gives the spare images of all sources to the texts that have none."""

    def __init__(self, found: Gathering) -> None:
        self._found = found
        self._unread: list[tuple[Scan, Fault]] = []  # tables that give no entry
        self._lone: list[Waiting] = []  # texts of lines that get no image
        self._disputed: set[str] = set()  # folders that are rivals for the same texts
        self._partly_used: set[str] = set()
        # By folder of images, the kinds of the texts elsewhere that have taken some.
        self._kinds_apart: dict[str, set[str]] = defaultdict(set)

    def run(self) -> None:
        found = self._found
        self._pair_apart(found.waiting)
        self._drop_used()
        tables = list(self._read_tables())
        self._add_tables([one for one in tables if _names_its_text(one[1])], self._used(tables))
        # A table without headings is as likely to be the truth as .txt files are, so both are read.
        before = self._used(tables)
        self._add_plain_texts()
        others = [one for one in tables if not _names_its_text(one[1])]
        self._add_tables([one for one in others if not _has_heading(one[1])], before)
        self._add_tables([one for one in others if _has_heading(one[1])], self._used(others))
        page_texts.mark_pages(found.scans)
        consulted = self._consulted()
        lone = [one for one in self._lone if one.entry.file not in consulted]
        self._lone = page_texts.pair_books(found, lone)
        self._tell_of_leftovers()

    def _used(self, needed: object = True) -> set[str]:
        """Collect the images that have a text. This is spared unless something is `needed`."""
        entries = (entry for scan in self._found.scans for entry in scan.entries)
        return set(_absolute_images(entries)) if needed else set()

    def _consulted(self) -> set[str]:
        return {file for scan in self._found.scans for file in scan.consulted}

    def _drop_used(self) -> None:
        found = self._found
        used, spare = self._used(found.spare), []
        for scan, kin in found.spare:
            if used.isdisjoint(map(os.path.abspath, kin.files.values())):
                spare.append((scan, kin))
            else:
                self._partly_used.add(kin.folder)
                found.gave_images.add(scan)
        found.spare = spare

    def _pair_apart(self, waiting: list[Waiting]) -> None:
        """Pair the texts of folders in which none has an image with folders of spare images."""
        found, by_kind = self._found, defaultdict(list)
        for one in waiting:
            if one.folder in found.paired_texts:
                self._give(one, [])
            else:
                by_kind[one.entry.kind].append(one)
        for kind in sorted(by_kind, key=lambda kind: FORMATS[kind].rank):
            offers = self._offers(by_kind[kind], self._image_folders(kind))
            best: dict[str, tuple[int, int]] = {}  # A folder goes to the texts that lie nearest.
            for _, distance, images in offers:
                for folder in map(os.path.dirname, images):
                    best[folder] = min(distance, best.get(folder, distance))
            for one, distance, images in offers:
                self._give(one, [its for its in images if best[os.path.dirname(its)] == distance])

    def _offers(
        self, waiting: list[Waiting], pool: ImageFolders
    ) -> list[tuple[Waiting, tuple[int, int], list[str]]]:
        """Find the candidates for each text, and how far off they lie."""
        by_folder = defaultdict(list)
        for one in waiting:
            by_folder[one.folder].append(one)
        offers = []
        for folder, texts in by_folder.items():
            wishes, scan = [one.wish for one in texts], texts[0].scan
            distance, images = pool.grant(folder, scan, wishes)
            if not any(images) and FORMATS[texts[0].entry.kind].is_page:
                # A page names its image and its size, so it may look outside the sources.
                sisters = self._found.resolver.image_sisters(folder)
                distance, images = sisters.grant(folder, scan, wishes)
            offers += [(one, distance, each) for one, each in zip(texts, images, strict=True)]
        return offers

    def _image_folders(self, kind: str) -> ImageFolders:
        """Offer the folders in which no image has a text, but a page to each of its formats."""
        found = self._found
        others = {name for name, one in FORMATS.items() if one.is_page and name != kind}
        may_share = others if FORMATS[kind].is_page else set()
        pool = ImageFolders()
        for scan, kin in [*found.spare, *(found.page_images if may_share else ())]:
            is_taken = kind == "txt" and kin.folder in self._partly_used
            if not is_taken and found.paired_images[os.path.abspath(kin.folder)] <= may_share:
                pool.add(kin.folder, {kin.stem: kin.files}, scan)
        return pool

    def _give(self, one: Waiting, images: list[str]) -> None:
        entry = one.entry
        if len(images) == 1:
            entry.images[one.at] = images[0]
            self._kinds_apart[os.path.dirname(images[0])].add(entry.kind)
        elif images:
            entry.images[one.at] = leftovers.not_unique(entry.file, map(os.path.dirname, images))
        if not FORMATS[entry.kind].is_page:
            if len(images) == 1:
                one.scan.entries.append(entry)
            else:
                self._lone.append(one)
        if len(images) > 1:
            self._disputed.update(os.path.dirname(image) for image in images)

    def _read_tables(self) -> Iterator[tuple[Scan, Entry, list[Fault]]]:
        """Add the tables that the user has named, and yield those that lie in folders."""
        found = self._found
        for scan, path, stems in found.named_tables:
            scan.consulted.append(path)
            entry, faults = indexes.table_entry(path, stems, found.resolver, found.given)
            scan.entries += [entry] if entry else []
            scan.faults += faults
        stems = {kin.stem for _, kin in found.spare}
        lone = [(scan, kin.files[".txt"]) for scan, kin in found.plain if kin.stem not in stems]
        lone += [(one.scan, one.entry.file) for one in self._lone if one.entry.kind == "gt.txt"]
        wanting = {scan for scan in found.scans if stems or not scan.entries}
        for scan, path in sorted([*found.others, *lone], key=lambda one: one[1]):
            if not indexes.may_be_table(path, stems, by_content=scan in wanting):
                continue
            scan.consulted.append(path)
            try:
                entry, faults = indexes.table_entry(path, stems, found.resolver, found.given)
            except LstmcoreError as error:
                entry, faults = None, [Fault.from_error("not read", path, error)]
            if entry and entry.table and (what := columns.only_annotations(entry.table)):
                cause, remedy = f"the table holds {what}", columns.PLAIN_TEXT_WANTED
                entry, faults = None, [Fault("not a transcription", path, cause, remedy)]
            if entry:
                yield scan, entry, faults
            elif any(fault.kind == leftovers.UNCLEAR for fault in faults):
                scan.faults += faults
                self._disputed.update(kin.folder for its, kin in found.spare if its is scan)
            else:
                self._unread += [(scan, fault) for fault in faults if fault.rejected]

    def _add_tables(self, tables: list[tuple[Scan, Entry, list[Fault]]], used: set[str]) -> None:
        """Add those that name an image which has no other text."""
        for scan, entry, faults in tables:
            images = set(_absolute_images([entry]))
            if images and used.issuperset(images):
                cause = "the table names no image that lacks a text"
                remedy = "To use it all the same, give it as a source of its own."
                scan.faults.append(Fault("not read", entry.file, cause, remedy, rejected=False))
            else:
                scan.entries.append(entry)
                scan.faults += faults
        if tables or self._found.named_tables:
            self._drop_used()

    def _add_plain_texts(self) -> None:
        found, spare = self._found, []
        for scan, kin in found.spare:
            has_truth_apart = "gt.txt" in self._kinds_apart[kin.folder]
            if ".txt" in kin.files and not (has_truth_apart or found.is_ocr_output(scan, kin)):
                found.add_pair(scan, "txt", kin.files[".txt"], kin)
            else:
                spare.append((scan, kin))
        found.spare = spare
        tables = self._consulted()
        waiting = [
            Waiting(scan, Entry("txt", kin.files[".txt"], [""]), 0, kin.folder, Wish((kin.stem,)))
            for scan, kin in found.plain
            if kin.files[".txt"] not in tables
        ]
        if waiting:
            self._pair_apart(waiting)
            self._drop_used()

    def _tell_of_leftovers(self) -> None:
        found = self._found
        spare: dict[Scan, list[Kin]] = defaultdict(list)
        for scan, kin in found.spare:
            is_by_product = found.workspaces.lists_any(kin.files.values())
            if kin.folder not in self._disputed and not is_by_product:
                spare[scan].append(kin)
        for scan, fault in self._unread:
            spare[scan] = self._blame_table(scan, fault, spare[scan])
        lone: dict[Scan, list[Waiting]] = defaultdict(list)
        for one in self._lone:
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
                kin.folder in self._disputed for kin in (inventory.kin if inventory else ())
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
            kinds = found.paired_images[os.path.abspath(folder)] | self._kinds_apart[folder]
            is_alone = not kinds and folder not in self._partly_used
            # Beside pages and tables, a spare image is rarely a line that lost its text.
            are_lines = only_lines or not _LINE_KINDS.isdisjoint(kinds)
            yield from leftovers.without_text(images, is_alone, are_lines)


def _absolute_images(entries: Iterable[Entry]) -> Iterator[str]:
    images = (image for entry in entries for image in entry.images)
    return (os.path.abspath(image) for image in images if isinstance(image, str))


def _names_its_text(entry: Entry) -> bool:
    return entry.table is not None and columns.names_its_text(entry.table)


def _has_heading(entry: Entry) -> bool:
    return entry.table is not None and entry.table.heading is not None
