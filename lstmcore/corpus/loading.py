"""The step that turns a run's sources into corpus.h5."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lstmcore import hdf5
from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import EXAMPLES_PER_KIND, listing, refusal
from lstmcore.corpus.store import write_corpus
from lstmcore.corpus.survey import Survey

log = logging.getLogger(__name__)


def load_corpus(
    settings: Settings,
    output: Path,
    key: str,
    extra_sources: Sequence[Path] = (),
    cores: int | None = None,
) -> None:
    """Check, split and store the lines. `extra_sources` hold rendered lines."""
    with (
        hdf5.create(output, "corpus", key) as file,
        tempfile.TemporaryFile(dir=output.parent) as spool,
    ):

        def keep(encoded: bytes) -> int:
            offset = spool.tell()
            spool.write(encoded)
            return offset

        survey = Survey(settings, extra_sources, cores, keep)
        if obstacle := survey.obstacle():
            raise refusal(obstacle, survey.faults)
        write_corpus(file, survey, spool)

    log.info("%s", survey.verdict())
    for line in listing((fault for fault in survey.faults if fault.rejected), EXAMPLES_PER_KIND):
        log.info("%s", line)
    if remarks := survey.summary()["doubtful_by_kind"]:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in sorted(remarks.items()))
        log.info("Remarks: %s. `lstmcore check` and the report list them.", kinds)
