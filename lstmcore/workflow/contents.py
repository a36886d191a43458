"""The user's files: where they are, and digests of what they hold."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from lstmcore.config.loading import changed_settings
from lstmcore.config.schema import dotted_values, keys
from lstmcore.config.settings import Settings
from lstmcore.corpus.scan import Scan, scan_all
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.documents import read_document, write_document
from lstmcore.steps import layout
from lstmcore.steps.identity import digest, file_digest
from lstmcore.tessformat.installed import find_model

SOURCES = ("ground_truth", "validation_data", "test_data")
DIGEST_CACHE = "digests.json"


def file_settings(settings: Settings) -> dict[str, Any]:
    """The settings that name files or folders and are set, each as a path or a list of paths."""
    return {
        name: value
        for name, value in dotted_values(settings).items()
        if value and (keys()[name].names_files or name == "start_model")
    }


def with_absolute_paths(settings: Settings) -> Settings:
    """Make the settings mean the same in any folder, and on a node without Tesseract."""
    paths = file_settings(settings)
    start_model = paths.get("start_model")
    if start_model and not _absolute(start_model).is_relative_to(_absolute(settings.folder)):
        paths["start_model"] = find_model(start_model)
    for name, value in paths.items():
        paths[name] = [*map(_absolute, value)] if isinstance(value, list) else _absolute(value)
    return changed_settings(settings, paths)


def _absolute(path: str | Path) -> Path:
    # Links are left alone: a file's partners lie beside the link, not beside its target.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (keeps an unknown ~name)


class Contents:
    """Digests that follow what files hold, not where they lie or when they were written.

    The files of a source of lines are read again only when their names, sizes or times change.
    """

    def __init__(self, folder: Path) -> None:
        self.source_files = self.source_bytes = 0
        self._folder = folder
        self._cache_file = folder / layout.WORK / DIGEST_CACHE
        self._stored: dict[str, str] = {}
        self._used: dict[str, str] = {}
        self._known: dict[tuple[bool, str], str] = {}
        with suppress(LstmcoreError):
            self._stored = read_document(self._cache_file)

    def of_setting(self, name: str, value: str | list[str]) -> str:
        paths = value if isinstance(value, list) else [value]
        is_source = name in SOURCES
        new = [path for path in dict.fromkeys(paths) if (is_source, path) not in self._known]
        scans = scan_all(map(Path, new), skip=self._folder)
        found = map(self._of_source, scans) if is_source else map(file_digest, new)
        self._known |= {(is_source, path): each for path, each in zip(new, found, strict=True)}
        return digest([self._known[is_source, path] for path in paths])

    def save(self) -> None:
        if self._used != self._stored:
            write_document(self._cache_file, self._used)

    def _of_source(self, scan: Scan) -> str:
        source, files = scan.source, scan.files()
        statuses = [_size_and_times(file) for file in files]
        self.source_files += len(files)
        self.source_bytes += sum(status[0] for status in statuses)
        listing = digest([files, statuses])
        root = f"{source if source.is_dir() else source.parent}/"
        self._used[listing] = self._stored.get(listing) or digest(
            [(file.removeprefix(root), file_digest(file)) for file in files]
        )
        return self._used[listing]


def _size_and_times(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path for each of 200,000 files takes a second)
    except OSError:
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
