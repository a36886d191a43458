"""Check and split the lines, and store them in one file."""

import logging

from lstmcore.corpus.faults import EXAMPLES_PER_KIND, listing
from lstmcore.corpus.store import store_sources
from lstmcore.steps import Input, Job, Output

log = logging.getLogger(__name__)


def run(
    job: Job, output: Output, rendered: Input | None = None, aligned: Input | None = None
) -> None:
    settings, of_pages = job.settings, None
    if aligned:  # Runs on lines need not wait for these imports.
        from lstmcore.pages.aligned import Alignment
        from lstmcore.pages.texts import pages_of_run

        of_pages = Alignment.read(aligned, pages_of_run(settings)).ground_truth()
    folders = [rendered] if rendered else []
    seen = bytes.fromhex(job.facts.get("trained_lines", ""))
    survey = store_sources(output, job.key, settings, job.cores, folders, seen, of_pages)

    log.info("%s", survey.verdict())
    for line in listing((fault for fault in survey.faults if fault.rejected), EXAMPLES_PER_KIND):
        log.info("%s", line)
    if remarks := survey.summary()["doubtful_by_kind"]:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in sorted(remarks.items()))
        log.info("Worth a look, but no obstacle: %s. The report lists them.", kinds)
