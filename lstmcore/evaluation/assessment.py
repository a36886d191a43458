"""One model on ground truth of any kind: what `lstmcore evaluate` finds."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from lstmcore.config.data import DataSettings
from lstmcore.corpus.checks import Line
from lstmcore.corpus.copies import group_copies, surplus
from lstmcore.corpus.corrections import apply_corrections
from lstmcore.corpus.faults import Fault, refusal, total
from lstmcore.documents import Document
from lstmcore.engine.recognition import Recognizer
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.dictionary import GridSearch
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scoring import Scored, read_and_score
from lstmcore.images.decode import decode_image
from lstmcore.progress import Progress


class LineResult(NamedTuple):
    """A line's name, its transcription and what the model read."""

    name: str
    truth: str
    text: str


@dataclass(frozen=True)
class Evaluation:
    """Error rates in percent. `bcer`, `bwer` and `grid` are None unless they were asked for."""

    scores: Document
    results: tuple[LineResult, ...]
    rejected: tuple[Fault, ...]
    bcer: float | None = None
    bwer: float | None = None
    grid: GridSearch | None = None

    @property
    def cer(self) -> float:
        return self.scores["cer"]

    @property
    def wer(self) -> float:
        return self.scores["wer"]

    @property
    def lines(self) -> int:
        return len(self.results)

    def document(self) -> Document:
        """Return everything but the single lines, ready for JSON."""
        document = self.scores | {"bcer": self.bcer, "bwer": self.bwer}
        document["rejected"] = total(self.rejected)
        document["faults"] = [asdict(fault) for fault in self.rejected]
        if self.grid:
            document["grid_search"] = self.grid.document()
        return document


def read_ground_truth(
    recognizer: Recognizer,
    found: Iterable[Line | Fault],
    spool: IO[bytes],
    data: DataSettings,
) -> tuple[Scored, list[Fault]]:
    """Score each usable line once, and return the faults of the others.

    Images wait in the empty file `spool`, not in memory.
    """
    usable, images, faults = [], [], []
    for line in found:
        if isinstance(line, Fault):
            faults.append(line)
        else:
            usable.append(line)
            images.append(_spooled(line, spool))
            line.encoded = b""
    left_out, remarks = surplus(usable, group_copies(usable), data.keep_copies)
    kept = [at for at in range(len(usable)) if at not in left_out]
    corrections = apply_corrections(data, [usable[at] for at in kept])
    faults += [*remarks, *corrections.excluded.values(), *corrections.remarks]
    lines = LineSet([line.name for line in usable], [line.text for line in usable], images)
    lines = lines.only([at for place, at in enumerate(kept) if place not in corrections.excluded])
    with Progress("Recognising", len(lines)) as progress:
        scored = read_and_score(recognizer, lines, progress=progress, faults=faults)
    if not scored.lines:
        raise refusal("There is no usable line to evaluate.", faults)
    return scored, faults


def _spooled(line: Line, spool: IO[bytes]) -> Callable[[], np.ndarray]:
    offset = spool.tell()
    try:
        spool.write(line.encoded)
        spool.flush()
    except OSError as error:
        raise LstmcoreError(
            f"The images cannot be kept in the temporary folder ({error.strerror}). "
            "Free some space there, or name another folder in TMPDIR."
        ) from error
    return partial(_unspool, spool, offset, len(line.encoded), line.name)


def _unspool(spool: IO[bytes], offset: int, size: int, name: str) -> np.ndarray:
    return decode_image(os.pread(spool.fileno(), size, offset), name)
