"""What the METS files of the sources say of other files. Paths are strings, as in `filenames`."""
# ruff: noqa: PTH100, PTH120

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.formats import mets
from lstmcore.corpus.pairing import Resolver
from lstmcore.corpus.records import Scan
from lstmcore.errors import LstmcoreError


class Workspaces:
    """Reads each METS file once. One that lies in a source also rules out groups of its pages."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._tried: set[str] = set()
        self._images: set[str] = set()
        self._scans: dict[str, tuple[str, str]] = {}  # a page's image, and the file that says so
        self._ruled_out: dict[Scan, set[str]] = defaultdict(set)

    def add(self, scan: Scan, path: str) -> list[str]:
        """Read a METS file of a source, and return the page files that hold the truth."""
        scan.consulted.append(path)
        try:
            workspace = self._read(path)
        except LstmcoreError as error:
            scan.faults.append(Fault.from_error("unreadable file", path, error))
            return []
        kind, why = "not transcribed", "its name says that it is OCR"
        if workspace.has_truth:
            kind, why = "not read", "another group is named as ground truth"
        for group, files in workspace.passed_over.items():
            self._ruled_out[scan].update(map(os.path.abspath, files))
            cause = f"the group {group} ({counted(len(files), 'page')}) is left out: {why}"
            remedy = "If its text has been corrected, give its folder as a source of its own."
            scan.faults.append(Fault(kind, path, cause, remedy, not workspace.has_truth))
        return workspace.texts

    def rules_out(self, scan: Scan, file: str) -> bool:
        """Whether a METS file of this source says that a page file is not the truth."""
        return scan in self._ruled_out and os.path.abspath(file) in self._ruled_out[scan]

    def lists_any(self, images: Iterable[str]) -> bool:
        """Whether one of these images is a scan of a workspace, or what a program made of one."""
        return not self._images.isdisjoint(map(os.path.abspath, images))

    def image_of(self, scan: Scan, file: str) -> str | None:
        """Return the scan of a page. A mets.xml in the folder above is asked too."""
        file = os.path.abspath(file)
        above = os.path.dirname(os.path.dirname(file))
        if above not in self._tried:
            self._tried.add(above)
            if path := self._resolver.file_in(above, "mets.xml"):
                self.add(Scan(Path(path)), path)
        if file not in self._scans:
            return None
        image, path = self._scans[file]
        scan.consulted.append(path)
        return image

    def _read(self, path: str) -> mets.Workspace:
        folder = os.path.dirname(path)
        workspace = mets.read(Path(path), partial(self._resolver.linked, folder))
        self._images.update(map(os.path.abspath, workspace.images))
        for text, image in workspace.scans.items():
            self._scans[os.path.abspath(text)] = image, path
        return workspace
