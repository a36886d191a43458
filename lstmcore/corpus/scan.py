"""Scanning sources: their files, with each text paired with its image.

Files of one stem in one folder pair up first (`gathering`). The images that are left go to texts
in other folders, to tables and to plain .txt files, in the order of how sure those are to be the
truth. No setting is needed for any of this. Paths are strings, as in `filenames`.
"""
# ruff: noqa: PTH100, PTH120

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lstmcore.corpus import indexes, leftovers, page_texts
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.formats import columns
from lstmcore.corpus.gathering import Gathering, Waiting
from lstmcore.corpus.pairing import ImageFolders, Wish
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.records import Entry, Scan
from lstmcore.corpus.unpaired import Unpaired
from lstmcore.errors import LstmcoreError

__all__ = ["Scan", "scan_all"]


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
        self._left = Unpaired(found)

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
        lone = [one for one in self._left.lone if one.entry.file not in consulted]
        self._left.lone = page_texts.pair_books(found, lone)
        self._left.tell()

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
                self._left.partly_used.add(kin.folder)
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
            is_taken = kind == "txt" and kin.folder in self._left.partly_used
            if not is_taken and found.paired_images[os.path.abspath(kin.folder)] <= may_share:
                pool.add(kin.folder, {kin.stem: kin.files}, scan)
        return pool

    def _give(self, one: Waiting, images: list[str]) -> None:
        entry = one.entry
        if len(images) == 1:
            entry.images[one.at] = images[0]
            self._left.kinds_apart[os.path.dirname(images[0])].add(entry.kind)
        elif images:
            entry.images[one.at] = leftovers.not_unique(entry.file, map(os.path.dirname, images))
        if not FORMATS[entry.kind].is_page:
            if len(images) == 1:
                one.scan.entries.append(entry)
            else:
                self._left.lone.append(one)
        if len(images) > 1:
            self._left.disputed.update(os.path.dirname(image) for image in images)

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
        lone += [
            (one.scan, one.entry.file) for one in self._left.lone if one.entry.kind == "gt.txt"
        ]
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
                self._left.disputed.update(kin.folder for its, kin in found.spare if its is scan)
            else:
                self._left.unread += [(scan, fault) for fault in faults if fault.rejected]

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
            has_truth_apart = "gt.txt" in self._left.kinds_apart[kin.folder]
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


def _absolute_images(entries: Iterable[Entry]) -> Iterator[str]:
    images = (image for entry in entries for image in entry.images)
    return (os.path.abspath(image) for image in images if isinstance(image, str))


def _names_its_text(entry: Entry) -> bool:
    return entry.table is not None and columns.names_its_text(entry.table)


def _has_heading(entry: Entry) -> bool:
    return entry.table is not None and entry.table.heading is not None
