"""Find the lines of pages that come with plain text, and give them their texts."""

import logging

from lstmcore.corpus.splitting import TRAIN
from lstmcore.engine.workers import Workers
from lstmcore.pages.aligned import Alignment, write_lines
from lstmcore.pages.aligning import align_pages, named_start_model
from lstmcore.pages.texts import pages_of_run
from lstmcore.runfolder import layout
from lstmcore.steps import Input, Job, Output

log = logging.getLogger(__name__)


def run(
    job: Job,
    lines: Output,
    unaligned: Output,
    first: Input | None = None,
    adapted: Input | None = None,
) -> None:
    # Both rules share it. It is no output, because Snakemake would delete it before a rerun.
    cache = lines.parent.parent / layout.PAGE_CACHE
    adapted = adapted if adapted and adapted.stat().st_size else None
    settings, sources = job.settings, pages_of_run(job.settings)
    if first and not named_start_model(settings):  # It has been chosen.
        settings = settings.model_copy(update={"start_model": Alignment.read(first, sources).model})
    with Workers(job.cores) as workers:
        alignment = align_pages(sources, settings, cache, workers, adapted)
        pages = [page for page in alignment.pages if page.source.role == TRAIN]
        write_lines(pages, unaligned, workers, with_text=False)
    alignment.write(lines)
    if not first:
        log.info("%s", alignment.verdict())
    elif alignment.verdict() != Alignment.read(first, sources).verdict():
        log.info("After a short training, %s", alignment.verdict())
