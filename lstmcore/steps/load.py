"""Check and split the lines, and store them in one file."""

import logging
import tempfile

from lstmcore import hdf5
from lstmcore.corpus.faults import EXAMPLES_PER_KIND, listing, refusal
from lstmcore.corpus.store import write_corpus
from lstmcore.corpus.survey import Survey
from lstmcore.steps import Input, Job, Output

log = logging.getLogger(__name__)


def run(job: Job, output: Output, rendered: Input | None = None) -> None:
    seen = bytes.fromhex(job.facts.get("trained_lines", ""))
    with (
        hdf5.create(output, "corpus", job.key) as file,
        tempfile.TemporaryFile(dir=output.parent) as spool,
    ):

        def keep(encoded: bytes) -> int:
            offset = spool.tell()
            spool.write(encoded)
            return offset

        survey = Survey(job.settings, [rendered] if rendered else [], job.cores, keep, seen)
        if obstacle := survey.obstacle():
            raise refusal(obstacle, survey.faults)
        write_corpus(file, survey, spool)

    log.info("%s", survey.verdict())
    for line in listing((fault for fault in survey.faults if fault.rejected), EXAMPLES_PER_KIND):
        log.info("%s", line)
    if remarks := survey.summary()["doubtful_by_kind"]:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in sorted(remarks.items()))
        log.info("Remarks: %s. `lstmcore check` and the report list them.", kinds)
