"""Score the start model and the result on the pages that were held out whole."""

import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import listing, printable
from lstmcore.corpus.rules import Rules
from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, write_document
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.scores import HELD_OUT
from lstmcore.model.store import read_original
from lstmcore.pages.aligned import Alignment
from lstmcore.pages.choosing import spread
from lstmcore.pages.scoring import MODES, VERTICAL_MODES, score_pages
from lstmcore.pages.texts import pages_of_run, scans_of_run
from lstmcore.pages.truth import TruePage, outlined_pages, text_page
from lstmcore.steps import Input, Job, Output
from lstmcore.tessformat import installed
from lstmcore.tessformat.traineddata import write_traineddata

log = logging.getLogger(__name__)


def run(
    job: Job,
    corpus: Corpus,
    start: Input,
    model: Input,
    measured: Input,
    output: Output,
    aligned: Input | None = None,
) -> None:
    settings, scores = job.settings, Document()
    parts = _held_out(_all_pages(settings, aligned), corpus, settings.pages.scored)
    if parts and not installed.version():
        log.warning("Whole pages are not scored, because Tesseract is not installed.")
        parts = {}
    modes = VERTICAL_MODES if settings.data.vertical else MODES
    rewrite = Rules(settings.data.replace).rewritten
    with tempfile.TemporaryDirectory(prefix="lstmcore-") as folder, Workers(job.cores) as workers:
        models = {}
        if parts and (original := read_original(start)):
            with suppress(LstmcoreError):  # Tesseract cannot run every start model.
                write_traineddata(file := Path(folder, "start.traineddata"), original)
                models["start"] = file
        for part, pages in parts.items():
            models["float"] = model if part == "test" else measured
            found, faults = score_pages(pages, models, modes, workers, rewrite)
            scores |= {part: found} if found else {}
            for line in listing(faults):
                log.warning("%s", line)
    write_document(output, scores)


def _all_pages(settings: Settings, aligned: Path | None) -> list[TruePage]:
    scans = [scan for _, scan in scans_of_run(settings)]
    pages = [page for page in outlined_pages(scans) if isinstance(page, TruePage)]
    for page in Alignment.read(aligned, pages_of_run(settings)).pages if aligned else ():
        pages.append(text_page(page.source, settings.pages.hyphen, map(page.name_of, page.kept)))
    return pages


def _held_out(pages: list[TruePage], corpus: Corpus, most: int) -> dict[str, list[TruePage]]:
    """Find the pages whose lines in the corpus all have one role."""
    roles = {
        corpus.names[line]: role for role in ("train", *HELD_OUT) for line in getattr(corpus, role)
    }
    parts = {}
    for part in HELD_OUT:
        held = [
            page
            for page in pages
            if {*map(roles.get, map(printable, page.names))} - {None} == {part}
        ]
        if held:
            parts[part] = [held[number] for number in spread(len(held), most)]
    return parts
