"""Going through sources: the pairs that lie together, and the files that still need a partner.

Paths are strings, as in `filenames`.
"""
# ruff: noqa: PTH100, PTH112, PTH113, PTH120, PTH122

import os
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus import indexes, leftovers
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import (
    LINE_SUFFIXES,
    PAGE_SUFFIXES,
    TEXT_SUFFIX,
    images_of,
    split_suffix,
)
from lstmcore.corpus.formats import tables
from lstmcore.corpus.inventory import Inventory, Kin, take_inventory
from lstmcore.corpus.pairing import Resolver, Wish, page_wish
from lstmcore.corpus.readers import METS, read_head
from lstmcore.corpus.records import Entry, Head, Scan
from lstmcore.corpus.workspaces import Workspaces
from lstmcore.errors import InputError, LstmcoreError
from lstmcore.files import read_text


class Waiting(NamedTuple):
    """A text, or page `at` of it, whose image does not lie with it."""

    scan: Scan
    entry: Entry
    at: int
    folder: str
    wish: Wish


class Gathering:
    """The scans of some sources with the pairs that lie together, and all that is left over."""

    def __init__(self, sources: Iterable[Path], skip: Path | None) -> None:
        self.scans = [Scan(source) for source in sources]
        self.resolver = Resolver()
        self.workspaces = Workspaces(self.resolver)
        self.inventories: dict[Scan, Inventory] = {}
        self.given = {
            os.path.abspath(one.source) for one in self.scans if os.path.isdir(one.source)
        }

        self.waiting: list[Waiting] = []
        self.spare: list[tuple[Scan, Kin]] = []  # images without a text
        self.page_images: list[tuple[Scan, Kin]] = []  # images of the same stem as a page file
        self.plain: list[tuple[Scan, Kin]] = []  # .txt files without an image
        self.others: list[tuple[Scan, str]] = []  # files of no known suffix
        self.named_tables: list[tuple[Scan, str, Container[str]]] = []
        self.perhaps_books: set[str] = set()  # named texts of several lines
        self.gave_images: set[Scan] = set()  # to the texts of other sources

        self.paired_texts: set[str] = set()  # folders in which a text has its image near
        self.paired_images: dict[str, set[str]] = defaultdict(set)  # its kinds, by absolute folder

        self._absolute = cache(os.path.abspath)
        self._has_truth_files = cache(self._folder_has_truth_files)
        self._with_truth_files: set[Scan] = set()
        self._pages: list[tuple[Scan, Entry, Head]] = []

        for scan in self.scans:
            if os.path.isdir(scan.source):
                self._add_folder(scan, skip)
            elif os.path.isfile(scan.source):
                self._add_file(scan, str(scan.source))
            else:
                raise InputError(scan.source, "there is no such folder or file", "Check the path.")
        self._settle_pages()

    def add_pair(self, scan: Scan, kind: str, text: str, kin: Kin) -> None:
        """Add a text with the first image of its stem, or let it wait if there is none."""
        first, *spare = images_of(kin.files) or [""]
        entry = Entry(kind, text, [first])
        if not first:
            self.waiting.append(Waiting(scan, entry, 0, kin.folder, Wish((kin.stem,))))
            return
        scan.entries.append(entry)
        self._note_pair(kind, kin.folder, kin.folder)
        for image in spare:
            cause = f"the {split_suffix(first)[1]} image of the same name is used in its place"
            remedy = "Nothing to do if they show the same line. Otherwise, give each its own text."
            scan.faults.append(Fault("not read", image, cause, remedy, rejected=False))

    def is_ocr_output(self, scan: Scan, kin: Kin) -> bool:
        """Whether a text beside an image is what Tesseract or OCRopus leave among .gt.txt files."""
        is_ocropus = not kin.files.keys().isdisjoint((".bin.png", ".nrm.png"))
        return self._has_truth_files(kin.folder) or (is_ocropus and scan in self._with_truth_files)

    def _folder_has_truth_files(self, folder: str) -> bool:
        return any(TEXT_SUFFIX in files for files in self.resolver.families_in(folder).values())

    def _add_folder(self, scan: Scan, skip: Path | None) -> None:
        inventory = self.inventories[scan] = take_inventory(scan.source, skip)
        scan.faults += inventory.faults
        self.others += [(scan, file) for file in inventory.others]
        for kin in inventory.kin:
            self._add_kin(scan, kin)

    def _add_kin(self, scan: Scan, kin: Kin) -> None:
        """Add the best source among the files of one stem."""
        files = kin.files
        has_image = not files.keys().isdisjoint(LINE_SUFFIXES)
        if TEXT_SUFFIX in files:
            self._with_truth_files.add(scan)
        if TEXT_SUFFIX in files and has_image:
            self.add_pair(scan, "gt.txt", files[TEXT_SUFFIX], kin)
        elif ".xml" in files and self._add_page(scan, files[".xml"]):
            self.page_images += [(scan, kin)] if has_image else []
        elif ".box" in files and has_image:
            self.add_pair(scan, "box", files[".box"], kin)
        elif ".lstmf" in files:
            scan.entries.append(Entry("lstmf", files[".lstmf"], []))
        elif TEXT_SUFFIX in files:
            self.add_pair(scan, "gt.txt", files[TEXT_SUFFIX], kin)
        elif ".box" in files:
            self.add_pair(scan, "box", files[".box"], kin)
        elif self._add_hocr(scan, kin, has_image):
            self.page_images += [(scan, kin)] if has_image else []
        elif has_image:
            self.spare.append((scan, kin))
        elif ".txt" in files:
            self.plain.append((scan, kin))

    def _add_hocr(self, scan: Scan, kin: Kin, has_image: bool) -> bool:
        files = [kin.files[suffix] for suffix in PAGE_SUFFIXES[1:] if suffix in kin.files]
        if files and has_image and self.is_ocr_output(scan, kin):
            return False
        return any(self._add_page(scan, file) for file in files)

    def _add_file(self, scan: Scan, path: str, listed: bool = False) -> None:
        """Add a file that the user, or a list of theirs, has named."""
        folder, name = os.path.split(path)
        stem, suffix = split_suffix(name)
        if suffix == ".lstmf":
            scan.entries.append(Entry("lstmf", path, []))
            return
        if suffix in PAGE_SUFFIXES:
            self._add_page(scan, path, named=True)
            return
        kin = Kin(folder, stem, self.resolver.families_in(folder).get(stem, {}) if suffix else {})
        if suffix in LINE_SUFFIXES:
            texts = {key: file for key, file in kin.files.items() if key not in LINE_SUFFIXES}
            self._add_kin(scan, kin._replace(files=texts | {suffix: path}))
        elif suffix in (TEXT_SUFFIX, ".box") or (suffix == ".txt" and images_of(kin.files)):
            self.add_pair(scan, suffix[1:], path, kin)
        elif name.lower().endswith(".pdf"):
            self.others.append((scan, path))
            files = self.resolver.families_in(folder).get(stem[: -len(".pdf")], {})
            texts = {key: files[key] for key in (TEXT_SUFFIX, ".txt") if key in files}
            self._add_kin(scan, Kin(folder, stem[: -len(".pdf")], texts))
        elif listed:
            remedy = "List .lstmf, .box, .gt.txt, XML or image files."
            scan.faults.append(Fault("bad row", path, "this kind of file holds no line", remedy))
        elif advice := leftovers.OTHER_KINDS.get(os.path.splitext(name)[1].lower()):
            raise InputError(path, "this kind of file is not read", advice)
        else:
            self._add_index(scan, path, kin)

    def _add_index(self, scan: Scan, path: str, kin: Kin) -> None:
        """Add a table, a list of files, or the text of a line whose image lies elsewhere."""
        content = read_text(path, tables.MAX_FILE_BYTES)
        if tables.is_table(content, ()):
            self.named_tables.append((scan, path, ()))
            return
        names = [(row, name.strip()) for row, name in enumerate(content.splitlines(), 1)]
        names = [(row, name) for row, name in names if name]
        if not path.lower().endswith(indexes.TABLE_SUFFIXES) and any(
            split_suffix(name)[1] for _, name in names
        ):
            self._add_list(scan, path, names)
            return
        stems = self.resolver.image_stems(kin.folder, self.given)
        if path.lower().endswith(indexes.TABLE_SUFFIXES) or tables.is_table(content, stems):
            self.named_tables.append((scan, path, stems))
        elif names and ".txt" in kin.files:
            self.plain.append((scan, kin))
            self.perhaps_books |= {kin.files[".txt"]} if names[1:] else set()
        else:
            raise leftovers.no_index(path)

    def _add_list(self, scan: Scan, path: str, names: list[tuple[int, str]]) -> None:
        scan.consulted.append(path)
        files = indexes.locate_all(path, names, self.resolver, self.given)
        for file in [files] if isinstance(files, Fault) else files:
            if isinstance(file, Fault):
                scan.faults.append(file)
            else:
                self._add_file(scan, file, listed=True)

    def _add_page(self, scan: Scan, path: str, named: bool = False, within: bool = False) -> bool:
        """Add a PAGE, ALTO, hOCR or METS file. Return False for one of another kind.

        A METS file that is `named` stands for its pages, unless it is `within` another.
        """
        try:
            head = read_head(Path(path))
        except LstmcoreError as error:
            scan.consulted.append(path)
            scan.faults.append(Fault.from_error("unreadable file", path, error))
            return True
        if head is None:
            is_meant = named or path.lower().endswith(".hocr")
            if is_meant or path.lower().endswith(".xml"):
                cause = "the file is neither PAGE, ALTO, hOCR nor METS"
                remedy = "If it holds ground truth, export it as one of these."
                scan.consulted.append(path)
                scan.faults.append(Fault("not read", path, cause, remedy, rejected=is_meant))
            return is_meant
        if head.kind != METS:
            entry = Entry(head.kind, path, [])
            scan.entries.append(entry)
            self._pages.append((scan, entry, head))
            return True
        for file in self.workspaces.add(scan, path) if not within else ():
            if named:
                self._add_page(scan, file, within=True)
        return True

    def _settle_pages(self) -> None:
        """Find the images of pages, once all METS files and all pages of a folder are known."""
        rules_out = self.workspaces.rules_out
        for scan in self.scans:
            scan.entries = [entry for entry in scan.entries if not rules_out(scan, entry.file)]
        at_zero = {
            os.path.dirname(entry.file) for _, entry, head in self._pages if head.has_index_zero
        }
        for scan, entry, head in self._pages:
            if rules_out(scan, entry.file):
                continue
            file, folder = entry.file, os.path.dirname(entry.file)
            entry.truth_at_zero = entry.kind == "PAGE" and folder in at_zero
            for at, named in enumerate(head.names):
                image = self.resolver.near_page(file, named) or self.workspaces.image_of(scan, file)
                entry.images.append(image or leftovers.page_without_image(file, named))
                if image:
                    self._note_pair(entry.kind, folder, os.path.dirname(image))
                else:
                    self.waiting.append(Waiting(scan, entry, at, folder, page_wish(file, named)))

    def _note_pair(self, kind: str, text_folder: str, image_folder: str) -> None:
        self.paired_texts.add(text_folder)
        self.paired_images[self._absolute(image_folder)].add(kind)
