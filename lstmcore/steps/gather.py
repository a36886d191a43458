"""Store the lines that have no text, cut from pages where need be, without any that have one."""

import logging
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from lstmcore import hdf5
from lstmcore.config.settings import Settings
from lstmcore.corpus.checks import Line, pixel_digest
from lstmcore.corpus.faults import EXAMPLES_PER_KIND, Fault, counted, listing, printable, refusal
from lstmcore.corpus.filenames import stem_of
from lstmcore.corpus.leftovers import WORTH_TEACHING
from lstmcore.corpus.pool import map_in_order
from lstmcore.corpus.scan import scan_all
from lstmcore.corpus.scan_files import scan_files
from lstmcore.corpus.shapes import is_light_on_dark, is_one_line
from lstmcore.corpus.splitting import ALWAYS_TRAIN, TRAIN
from lstmcore.corpus.store import Corpus, write_lines
from lstmcore.corpus.survey import Member
from lstmcore.errors import LstmcoreError
from lstmcore.files import available_cores
from lstmcore.images.decode import encode_png, to_array
from lstmcore.pages.finding import cut_line, find_lines
from lstmcore.pages.memory import with_room
from lstmcore.pages.scans import Page, pages_of
from lstmcore.progress import Progress
from lstmcore.runfolder.digests import SOURCES, digest, file_digest
from lstmcore.steps import Input, Job, Output

log = logging.getLogger(__name__)

MOST_LINES = 20_000  # More would not be drawn even once.


def run(job: Job, corpus: Corpus, output: Output, unaligned: Input | None = None) -> None:
    settings, known = job.settings, set(corpus.digests(range(len(corpus))))
    files, key = _without_transcribed(settings) if settings.untranscribed else [], job.key
    left_over = scan_files(unaligned) if unaligned else []
    if left_over and (files or len(left_over) >= WORTH_TEACHING):
        files, key = files + left_over, digest([key, *map(file_digest, left_over)])
    pages, faults = [], []
    for path in files:
        try:
            pages += pages_of(path)
        except LstmcoreError as error:
            faults.append(Fault.from_error("unreadable image", str(path), error))
    # Should the limit be reached, the lines still come from all over the sources.
    pages = [pages[at] for at in np.random.default_rng(0).permutation(len(pages))]
    members, skipped, cut_already = [], 0, set(left_over)

    def read(page: Page) -> list[Line | Fault]:
        return with_room(page, partial(_lines_of, page, page.file in cut_already, settings))

    with (
        hdf5.create(output, "corpus", key) as file,
        tempfile.TemporaryFile(dir=output.parent) as spool,
        Progress("Gathering", len(pages), "images") as progress,
    ):
        for found in map_in_order(read, pages, job.cores or available_cores(), 0):
            for line in found:
                if isinstance(line, Fault):
                    faults.append(line)
                elif line.digest in known:
                    skipped += 1
                else:
                    known.add(line.digest)
                    place, line.encoded = (spool.tell(), spool.write(line.encoded)), b""
                    members.append(Member(line, 0, TRAIN, ALWAYS_TRAIN, place))
            progress.advance(1)
            if len(members) >= MOST_LINES:
                break
        if settings.untranscribed and not members:
            sources = ", ".join(map(str, settings.untranscribed))
            cause = "it has no readable image that is not transcribed"
            raise refusal(f"{sources}: {cause}. Give other lines as --untranscribed.", faults)
        write_lines(file, members, faults, spool)
    left_out = f", beside {skipped:,} that have one or came twice" if skipped else ""
    if members:
        log.info("%s without text%s.", counted(len(members), "line"), left_out)
    for row in listing(faults, EXAMPLES_PER_KIND):
        log.info("%s", row)


def _without_transcribed(settings: Settings) -> list[Path]:
    """List the images, but for those that have a text, and other versions of the same.

    A transcribed page would be cut otherwise here, and its held-out lines pass for new ones.
    """

    def family(file: str | Path) -> tuple[str, str]:
        real = os.path.realpath(file)
        return os.path.dirname(real), stem_of(real)  # noqa: PTH120

    sources = (scan_all(getattr(settings, name), skip=settings.folder) for name in SOURCES)
    transcribed = {family(file) for scans in sources for scan in scans for file in scan.files()}
    files = (file for path in settings.untranscribed for file in scan_files(path, settings.folder))
    return [file for file in dict.fromkeys(files) if family(file) not in transcribed]


def _lines_of(page: Page, is_cut: bool, settings: Settings) -> list[Line | Fault]:
    invert, vertical = settings.data.invert, bool(settings.data.vertical)
    try:
        image = page.open()
    except LstmcoreError as error:
        return [Fault.from_error("unreadable image", str(page), error)]
    if is_cut or is_one_line(image, vertical):
        return [_line(str(page), to_array(image), invert, vertical)]
    boxes = enumerate(find_lines(image, page), 1)
    return [_line(f"{page}:{n}", cut_line(image, box), invert, vertical) for n, box in boxes]


def _line(name: str, given: np.ndarray, invert: bool, vertical: bool) -> Line:
    """Store a line as training reads it: lying on its side, with dark ink."""
    pixels = np.rot90(given) if vertical and len(given) > given.shape[1] else given
    pixels = 255 - pixels if invert and is_light_on_dark(pixels) else pixels
    size = pixels.shape[1], len(pixels)
    return Line(printable(name), "", size, encode_png(pixels), pixel_digest(given), name, "image")
