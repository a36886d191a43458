"""The user's files: where they are, and digests of what they hold."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lstmcore.config.loading import changed_settings
from lstmcore.config.schema import dotted_values, keys
from lstmcore.config.settings import Settings
from lstmcore.corpus.scan import scan_all
from lstmcore.corpus.scan_files import scan_files
from lstmcore.documents import read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder import layout
from lstmcore.tessformat.installed import AUTO, find_model

SOURCES = ("ground_truth", "validation_data", "test_data")
DIGEST_CACHE = "digests.json"
DIGEST_LENGTH = 16
_BLOCK_BYTES = 1 << 16


def digest(value: Any) -> str:
    """Identify a JSON value. The order of keys does not count."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path | str) -> str:
    """Identify the content of a file. The step that reads it reports a fault in its own words."""
    try:
        if not os.path.isfile(path):  # noqa: PTH113 (a Path for each line costs more than its hash)
            return "missing"
        content = hashlib.sha256()
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while block := file.read(_BLOCK_BYTES):
                content.update(block)
        return content.hexdigest()[:DIGEST_LENGTH]
    except OSError:
        return "unreadable"


def file_settings(values: dict[str, Any]) -> dict[str, Any]:
    """The dotted settings that name files and are set, each as a path or a list of paths."""
    return {
        name: value
        for name, value in values.items()
        if value
        and name != "output"
        and (keys()[name].names_files or name == "start_model")
        and value != AUTO
    }


def with_absolute_paths(settings: Settings) -> Settings:
    """Make the settings mean the same in any folder, and on a node without Tesseract."""
    paths = file_settings(dotted_values(settings)) | {"output": settings.output}
    start_model = paths.get("start_model")
    if start_model and not _absolute(start_model).is_relative_to(_absolute(settings.folder)):
        paths["start_model"] = find_model(start_model)
    for name, value in paths.items():
        paths[name] = [*map(_absolute, value)] if isinstance(value, list) else _absolute(value)
    return changed_settings(settings, paths)


def with_own_corrections(settings: Settings) -> Settings:
    """Name the table of corrections in the run's folder, if it has one and no other is named."""
    table = _absolute(settings.folder) / layout.CORRECTIONS
    if settings.data.corrections or not os.path.lexists(table):
        return settings
    return changed_settings(settings, {"data.corrections": table})


def _absolute(path: str | Path) -> Path:
    # Links are left alone: a file's partners lie beside the link, not beside its target.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (keeps an unknown ~name)


class Contents:
    """Digests that follow what files hold, not where they lie or when they were written.

    The files of a source of lines are read again only when their names, sizes or times change.
    """

    def __init__(self, folder: Path) -> None:
        self.source_files = self.source_bytes = 0
        self._formats: dict[Path, set[str]] = {}
        self._folder = folder
        self._cache_file = folder / layout.WORK / DIGEST_CACHE
        self._stored: dict[str, str] = {}
        self.listings: dict[str, str] = {}
        self._known: dict[tuple[object, ...], str] = {}
        with suppress(LstmcoreError):
            self._stored = read_document(self._cache_file)

    def of_settings(self, files: dict[str, Any]) -> dict[str, str]:
        """Take some of `file_settings`."""
        return {name: self._of_setting(name, value) for name, value in files.items()}

    def _of_setting(self, name: str, value: str | list[str]) -> str:
        paths = value if isinstance(value, list) else [value]
        if (known := (name, *paths)) not in self._known:
            self._known[known] = digest([*self._of_paths(name, [*map(Path, paths)])])
        return self._known[known]

    def formats(self, sources: Iterable[Path]) -> set[str]:
        """Name the kinds of ground truth in some of the sources that have been counted."""
        return {kind for source in sources for kind in self._formats[source]}

    def _of_paths(self, name: str, paths: list[Path]) -> Iterator[str]:
        if name in SOURCES:
            for scan in scan_all(paths, skip=self._folder):
                self._formats[scan.source] = {entry.kind for entry in scan.entries}
                yield self._of_source(scan.source, scan.files())
        elif name == "untranscribed":
            for path in paths:
                yield self._of_source(path, [*map(str, scan_files(path, skip=self._folder))])
        else:
            yield from map(file_digest, paths)

    def save(self) -> None:
        if self.listings != self._stored:
            write_document(self._cache_file, self.listings)

    def _of_source(self, source: Path, files: list[str]) -> str:
        statuses = [_size_and_times(file) for file in files]
        self.source_files += len(files)
        self.source_bytes += sum(status[0] for status in statuses)
        listing = digest([files, statuses])
        root = f"{source if source.is_dir() else source.parent}/"
        self.listings[listing] = self._stored.get(listing) or digest(
            [(file.removeprefix(root), file_digest(file)) for file in files]
        )
        return self.listings[listing]


def _size_and_times(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path for each of 200,000 files takes a second)
    except OSError:
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def files_as_counted(
    files: dict[str, Any], counted: dict[str, Any], folder: Path
) -> Iterator[None]:
    """Fail unless the files hold, all through the block, what they held when the run started.

    A result of other files would pass for one of these, should they be put back.
    """

    def look() -> dict[str, str]:
        contents = Contents(folder)
        found = contents.of_settings(files)
        for name in files:
            if found[name] != counted[name]:
                raise _changed_meanwhile(name)
        return contents.listings

    before = look()
    yield
    if look() != before:
        raise _changed_meanwhile("the lines")


def _changed_meanwhile(name: str) -> LstmcoreError:
    return LstmcoreError(
        f"The files of {name} changed while the run was reading them. Run the same command again."
    )
