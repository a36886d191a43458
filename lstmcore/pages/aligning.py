"""Aligning many pages on all cores, as far as the memory for pages allows."""

import logging
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import Fault
from lstmcore.engine.workers import Workers
from lstmcore.errors import InputError, LstmcoreError
from lstmcore.files import NotUtf8
from lstmcore.pages import choosing
from lstmcore.pages.aligned import AlignedPage, Alignment
from lstmcore.pages.alignment import align_page
from lstmcore.pages.cache import KnownPage, forget_others
from lstmcore.pages.excerpts import Book
from lstmcore.pages.finding import cut_line
from lstmcore.pages.memory import with_room
from lstmcore.pages.placing import place_lines
from lstmcore.pages.tesseract import require_tesseract
from lstmcore.pages.texts import TextPage
from lstmcore.progress import Progress
from lstmcore.runfolder.digests import file_digest
from lstmcore.tessformat.installed import AUTO, find_model
from lstmcore.tessformat.loading import load_model

log = logging.getLogger(__name__)

PAGES_TO_CHOOSE_ON = 4
LETTERS_TO_CHOOSE_ON = 20_000
MIN_ASPECT_TO_CHOOSE_ON = 4  # A shorter box may be a stain.


def named_start_model(settings: Settings) -> str | None:
    return None if settings.start_model == AUTO else settings.start_model


def align_once(pages: Sequence[TextPage], settings: Settings, workers: Workers) -> Alignment:
    """Align with the start model, and leave nothing on disk."""
    with tempfile.TemporaryDirectory(prefix="lstmcore-") as cache:
        return align_pages(pages, settings, Path(cache), workers)


def align_pages(
    pages: Sequence[TextPage],
    settings: Settings,
    cache: Path,
    workers: Workers,
    adapted: Path | None = None,
) -> Alignment:
    """Align with the start model, else with the best installed one. An `adapted` one is first."""
    require_tesseract()
    if settings.data.vertical:
        raise LstmcoreError(
            "Plain text is aligned only with horizontal lines. Give vertical writing as line "
            "images, or with PAGE or ALTO files."
        )
    start = named_start_model(settings)
    path = find_model(start) if start else _best_installed(pages, cache, workers)
    files = [adapted, path] if adapted else [path]
    models = {
        file_digest(file): choosing.plain_reader(
            load_model(file, settings.finetune.starter), workers
        )
        for file in files
    }
    with Progress("Aligning", len(pages), "pages") as progress:

        def align(page: TextPage) -> AlignedPage:
            try:
                work = partial(_align, page, models, settings.pages.hyphen, cache)
                return with_room(page.page, work)
            except InputError as error:
                kind = "not UTF-8" if isinstance(error, NotUtf8) else "unreadable file"
                return AlignedPage(page, "", [], Fault.from_error(kind, error.where, error))
            finally:
                progress.advance(1)

        aligned = workers.map(align, pages)
    forget_others(cache, {page.key for page in aligned})
    return Alignment(str(path), aligned)


def _align(
    page: TextPage, models: dict[str, choosing.Reader], hyphen: str | None, cache: Path
) -> AlignedPage:
    book, known = page.text.book, KnownPage(page.page, cache)
    readers = [partial(known.readings, model_id, read) for model_id, read in models.items()]
    hyphen = book.hyphen if hyphen is None else hyphen
    lines = align_page(known.layouts(), readers, book, hyphen)
    known.save()
    return AlignedPage(page, known.key, lines)


def _best_installed(pages: Sequence[TextPage], cache: Path, workers: Workers) -> Path:
    """Choose by how well the readings of some long lines fit anywhere in their texts."""
    chosen = [pages[number] for number in choosing.spread(len(pages), PAGES_TO_CHOOSE_ON)]
    samples = workers.map(lambda one: with_room(one.page, partial(_long_lines, cache, one)), chosen)
    errors = [sample for sample in samples if isinstance(sample, InputError)]
    if len(errors) == len(samples):
        raise errors[0]
    lines = [line for sample in samples if isinstance(sample, list) for line in sample]

    def error(numbers: list[int], readings: list[str]) -> float:
        fit, books = 0.0, [lines[number][0] for number in numbers]
        for book, group in groupby(zip(books, readings, strict=True), lambda pair: pair[0]):
            said = [reading for _, reading in group]
            placements = place_lines(said, book.excerpt(" ".join(said)), hyphens=True).values()
            fit += sum(max(1 - placement.error, 0) for placement in placements)
        return 100 - 100 * fit / max(len(numbers), 1)

    letters = "".join(
        book.symbols.text[:LETTERS_TO_CHOOSE_ON] for book in {book for book, _ in lines}
    )
    ranked = choosing.rank_installed([image for _, image in lines], letters, error, workers)
    if not ranked:
        raise LstmcoreError(
            f"{chosen[0].text.name}: no installed Tesseract model knows the letters of this text, "
            "and one is needed to align it. Install one for its script, or give --start-model."
        )
    log.info("Of the installed models, %s reads these pages best.", ranked[0].path.stem)
    return ranked[0].path


def _long_lines(cache: Path, page: TextPage) -> list[tuple[Book, np.ndarray]] | InputError:
    try:
        book, known = page.text.book, KnownPage(page.page, cache)
        usual = known.layouts()[0]
        known.save()
        boxes = [box for box in usual if box.width >= MIN_ASPECT_TO_CHOOSE_ON * box.height] or usual
        return [(book, cut_line(known.image, box)) for box in boxes]
    except InputError as error:
        return error
