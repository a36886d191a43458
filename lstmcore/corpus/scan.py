"""Finding the files of a source and telling their kinds. Paths are strings, as in `filenames`."""
# ruff: noqa: PTH100, PTH112, PTH113, PTH118, PTH119, PTH120, PTH122

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from lstmcore.corpus import layouts, tables
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.filenames import (
    LINE_SUFFIXES,
    TEXT_SUFFIX,
    Family,
    families_in,
    families_of,
    first_file,
    images_of,
    list_folder,
    locate,
    split_suffix,
    stem_of,
)
from lstmcore.corpus.records import Entry
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text

TABLE_SUFFIXES = (".tsv", ".csv")
# A folder that holds all of these is the output of a run.
RESULT_MARKS = frozenset({"metrics.json", "report.html"})
MAX_DEPTH = 100

_OTHER_KINDS = {
    **dict.fromkeys((".zip", ".tar", ".gz", ".tgz", ".7z"), "Unpack it, and give the folder."),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save the table as CSV in UTF-8."),
    ".pdf": "Give line images with their text, or page images with PAGE or ALTO files.",
    ".traineddata": "It is a model, and ground truth is needed here. Check the arguments.",
}


def scan_all(sources: Iterable[Path], skip: Path | None = None) -> Iterator["Scan"]:
    """Scan each source. A folder is listed once, however many of its files are named."""
    listing = cache(families_in)
    return (Scan(source, skip, listing) for source in sources)


class Scan:
    """The entries of one source in a fixed order, and the faults that show without reading them."""

    def __init__(
        self,
        source: Path,
        skip: Path | None = None,
        listing: Callable[[str], dict[str, Family]] | None = None,
    ) -> None:
        """Scan a folder or a file. The folder `skip` is left out where it lies inside."""
        self.source = source
        self.entries: list[Entry] = []
        self.faults: list[Fault] = []
        self._indexes: list[str] = []
        self._visited = {os.path.realpath(skip)} if skip else set()
        self._families_in = listing or cache(families_in)
        if os.path.isdir(source):
            self._add_tree(str(source))
        elif os.path.isfile(source):
            self._add_file(str(source))
        else:
            raise LstmcoreError(f"{source}: there is no such folder or file. Check the path.")

    def files(self) -> list[str]:
        """List every file whose content matters."""
        texts = (entry.file for entry in self.entries if entry.kind != "table")
        images = (entry.image for entry in self.entries if entry.image)
        return sorted({*self._indexes, *texts, *images})

    def _add_tree(self, root: str) -> None:
        unpaired: list[Family] = []
        found_tables: list[str] = []
        for folder, names in self._walk(root, 0):
            found_tables += [
                os.path.join(folder, name)
                for name in names
                if name.lower().endswith(TABLE_SUFFIXES)
            ]
            for family in families_of(folder, names).values():
                if not self._add_family(family):
                    unpaired.append(family)
        if unpaired:
            unpaired = self._without_used(unpaired)
        for table in found_tables:
            if self._add_table_of(unpaired, table):
                unpaired = self._without_used(unpaired)
        # Beside pages and tables, a spare image is rarely a line that lost its text.
        are_lines = not self.entries or any(entry.kind == "gt.txt" for entry in self.entries)
        self.faults += [_without_text(images_of(family)[0], are_lines) for family in unpaired]

    def _walk(self, folder: str, depth: int) -> Iterator[tuple[str, list[str]]]:
        """Yield each folder once, with its files' names. Links are followed."""
        self._visited.add(os.path.realpath(folder))
        try:
            names, folders = list_folder(folder)
        except OSError as error:
            cause = f"the folder cannot be read ({error.strerror})"
            self.faults.append(Fault("unreadable file", folder, cause, "Check its permissions."))
            return
        if depth > MAX_DEPTH:
            raise LstmcoreError(
                f"{folder}: folders are nested over {MAX_DEPTH} deep. Flatten them."
            )
        if depth and RESULT_MARKS.issubset(names):
            return
        yield folder, names
        for name in folders:
            if os.path.realpath(os.path.join(folder, name)) not in self._visited:
                yield from self._walk(os.path.join(folder, name), depth + 1)

    def _without_used(self, families: list[Family]) -> list[Family]:
        used = {os.path.abspath(entry.image) for entry in self.entries if entry.image}
        return [one for one in families if used.isdisjoint(map(os.path.abspath, one.values()))]

    def _add_family(self, family: Family) -> bool:
        """Add the best source among files of one stem. Return False if there are only images."""
        images = images_of(family)
        if TEXT_SUFFIX in family and images:
            self._add_pair("gt.txt", family[TEXT_SUFFIX], images)
        elif ".xml" in family and self._add_layout(family[".xml"], named_by_user=False):
            pass
        elif ".box" in family and images:
            self._add_pair("box", family[".box"], images)
        elif ".lstmf" in family:
            self.entries.append(Entry("lstmf", family[".lstmf"]))
        elif text := family.get(TEXT_SUFFIX) or family.get(".box"):
            self._add_pair("gt.txt", text, [])
        else:
            return not images
        return True

    def _add_pair(self, kind: str, text: str, images: list[str]) -> None:
        if not images:
            remedy = "Put a PNG, TIFF or JPEG file of the same name beside it, or remove it."
            self.faults.append(Fault("missing partner", text, "there is no image for it", remedy))
            return
        self.entries.append(Entry(kind, text, images[0]))
        for spare in images[1:]:
            cause = f"{os.path.basename(images[0])} is used in its place"
            remedy = "To use both, give each its own name and text."
            self.faults.append(Fault("not read", spare, cause, remedy, rejected=False))

    def _add_file(self, path: str, listed: bool = False) -> None:
        """Add a file that the user, or a list of theirs, has named."""
        folder, name = os.path.split(path)
        stem, suffix = split_suffix(name)
        if suffix == ".lstmf":
            self.entries.append(Entry("lstmf", path))
        elif suffix == ".xml":
            self._add_layout(path, named_by_user=True)
        elif suffix in (TEXT_SUFFIX, ".box"):
            images = images_of(self._families_in(folder).get(stem, {}))
            self._add_pair(suffix[1:], path, images)
        elif suffix:
            family = self._families_in(folder).get(stem, {})
            texts = {key: file for key, file in family.items() if key not in LINE_SUFFIXES}
            if not self._add_family(texts | {suffix: path}):
                self.faults.append(_without_text(path, True))
        elif listed:
            remedy = "List .lstmf, .box, .gt.txt, XML or image files."
            self.faults.append(Fault("bad row", path, "this kind of file holds no line", remedy))
        elif advice := _OTHER_KINDS.get(os.path.splitext(name)[1].lower()):
            raise LstmcoreError(f"{path}: this kind of file is not read. {advice}")
        else:
            self._add_index(path)

    def _add_index(self, path: str) -> None:
        """Add a table, or a list of files."""
        self._indexes.append(path)
        content = read_text(Path(path), tables.MAX_FILE_BYTES)
        names = [name.strip() for name in content.splitlines()]
        first = next(filter(None, names), "")
        is_list = "\t" not in first and split_suffix(first)[1] and locate(first, path)
        if path.lower().endswith(TABLE_SUFFIXES) or (
            not is_list and tables.find_separator(content)
        ):
            self._add_rows(path, tables.read_table(Path(path), content))
            return
        if not any(split_suffix(name)[1] for name in names):
            raise LstmcoreError(
                f"{path}: this is neither a list of files nor a table of images and text. Give a "
                "folder of images and .gt.txt files, or see docs/ground-truth.md for other kinds."
            )
        for number, name in enumerate(names, 1):
            if found := locate(name, path):
                self._add_file(found, listed=True)
            elif name:
                self.faults.append(_not_found(f"{path}:{number}", name))

    def _add_table_of(self, unpaired: list[Family], path: str) -> bool:
        """Add a table that lies in a folder, if it names images that have no other text."""
        self._indexes.append(path)
        try:
            content = read_text(Path(path), tables.MAX_FILE_BYTES)
            rows = list(tables.read_table(Path(path), content))
        except LstmcoreError as error:
            fault = Fault.from_error("not read", path, error)
            # Images without a text suggest that this table was meant to give it.
            self.faults.append(fault if unpaired else fault.as_remark())
            return False
        free = {os.path.abspath(image) for family in unpaired for image in family.values()}
        images = (locate(row.image, path) for row in rows if isinstance(row, tables.Row))
        if self.entries and not any(image and os.path.abspath(image) in free for image in images):
            cause = "the table names no image of this folder that lacks a text"
            remedy = "To use it all the same, give it as a source of its own."
            self.faults.append(Fault("not read", path, cause, remedy, rejected=False))
            return False
        self._add_rows(path, rows)
        return True

    def _add_rows(self, path: str, rows: Iterable[tables.Row | Fault]) -> None:
        for row in rows:
            if isinstance(row, Fault):
                self.faults.append(row)
            elif image := locate(row.image, path):
                self.entries.append(Entry("table", row.where, image, row.text))
            else:
                self.faults.append(_not_found(row.where, row.image))

    def _add_layout(self, path: str, named_by_user: bool) -> bool:
        """Add a PAGE or ALTO file. Return False for XML of another kind."""
        try:
            kind, named = layouts.read_head(Path(path))
        except LstmcoreError as error:
            self._indexes.append(path)
            self.faults.append(Fault.from_error("unreadable file", path, error))
            return True
        if kind is None:
            cause, remedy = "this XML is neither PAGE nor ALTO", "Export pages as one of these."
            self._indexes.append(path)
            self.faults.append(Fault("not read", path, cause, remedy, rejected=named_by_user))
            return False
        self.entries.append(Entry(kind, path, self._page_image(path, named), named))
        return True

    def _page_image(self, path: str, named: str) -> str | None:
        """Look for the named image, then for one of the XML's own name, here and above."""
        named = named.removeprefix("file://").replace("\\", "/")
        names = [named, os.path.basename(named), os.path.basename(unquote(named))]
        folder, name = os.path.split(path)
        folders = (folder, os.path.dirname(os.path.abspath(folder)))
        if found := first_file(folders, names):
            return found
        stem = split_suffix(name)[0]
        for place in folders:
            for own in (stem, split_suffix(stem)[0], os.path.splitext(stem)[0]):
                if images := images_of(self._families_in(place).get(own, {})):
                    return images[0]
        return None


def _without_text(image: str, rejected: bool) -> Fault:
    stem = stem_of(image)
    remedy = "Write the line's text into that file, or move the image away."
    return Fault("missing partner", image, f"there is no {stem}{TEXT_SUFFIX}", remedy, rejected)


def _not_found(where: str, name: str) -> Fault:
    remedy = "Give the path in full, or from the folder of the table or list."
    return Fault("missing partner", where, f"there is no file {name[:200]!r}", remedy)
