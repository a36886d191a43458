"""Which pages and line images there are to transcribe."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lstmcore.corpus.faults import counted
from lstmcore.corpus.filenames import TEXT_SUFFIX, families_in, images_of
from lstmcore.corpus.scan_files import scan_files
from lstmcore.corpus.splitting import lot
from lstmcore.errors import LstmcoreError
from lstmcore.pages.scans import Page, pages_of
from lstmcore.transcribe.pairs import TRAINING, VALIDATION

log = logging.getLogger(__name__)

RESULTS = "results"


class Sources(NamedTuple):
    """Pages in a random order that further ones do not disturb, and why some files give none."""

    pages: list[Page]
    problems: list[str]


def list_sources(sources: Sequence[Path], output: Path) -> Sources:
    files = _scan_files(sources, _real(output))
    if not files:
        raise LstmcoreError(
            f"{', '.join(map(str, sources))}: there is no image or PDF. "
            "Give page scans or images of single lines."
        )
    pages, problems = [], []
    for file in _untranscribed(files):
        try:
            pages += pages_of(file)
        except LstmcoreError as error:
            problems.append(str(error))
    if not pages:
        raise LstmcoreError("\n".join(problems) or f"{files[0]}: it has no page. Check the file.")
    return Sources(sorted(pages, key=lambda page: lot(0, os.fsencode(page.stem))), problems)


def _scan_files(sources: Sequence[Path], output: Path) -> list[Path]:
    """List each file once, but none that we have written."""
    ours = tuple(f"{output / name}/" for name in (TRAINING, VALIDATION, RESULTS))
    files = {}
    for source in sources:
        folder = _real(source.parent if source.is_file() else source)
        if folder == output or f"{folder}/".startswith(ours):
            raise LstmcoreError(
                f"{source}: the transcriptions would be written among these images. "
                "Choose another folder for --output."
            )
        files.update({os.path.realpath(file): file for file in scan_files(source)})
    return [file for real, file in files.items() if not real.startswith(ours)]


def _untranscribed(files: list[Path]) -> list[Path]:
    """Leave out images with a .gt.txt, unless all have one. Keep one of `x.png` and `x.bin.png`."""
    named, done, copies = set(files), set[Path](), set[Path]()
    for folder in {file.parent for file in files}:
        for family in families_in(str(folder)).values():
            images = [image for image in map(Path, images_of(family)) if image in named]
            copies.update(images[1:])
            done.update(images[:1] if TEXT_SUFFIX in family else ())
    files = [file for file in files if file not in copies]
    if done.issuperset(files):
        log.info("Every image has a .gt.txt already. They are offered anew, and those files stay.")
        return files
    if done:
        log.info("Left out: %s with a .gt.txt.", counted(len(done), "image"))
    return [file for file in files if file not in done]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve fails on a loop of links.
