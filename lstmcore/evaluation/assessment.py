"""One model on ground truth of any kind: what `lstmcore evaluate` finds."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from lstmcore.corpus.faults import Fault, refusal
from lstmcore.corpus.lines import Line
from lstmcore.engine.recognition import Recognizer
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.dictionary import GridSearch
from lstmcore.evaluation.documents import Document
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
        document["rejected"] = len(self.rejected)
        document["faults"] = [asdict(fault) for fault in self.rejected]
        if self.grid:
            document["grid_search"] = self.grid.document()
        return document


class ReadLines(NamedTuple):
    """The usable lines with their readings, a way to get each image again, and the faults."""

    results: list[LineResult]
    images: list[Callable[[], np.ndarray]]
    faults: list[Fault]


def read_ground_truth(
    recognizer: Recognizer, found: Iterable[Line | Fault], spool: IO[bytes]
) -> ReadLines:
    """Recognise every usable line. Images wait in the empty file `spool`, not in memory."""
    read, usable = ReadLines([], [], []), []
    for line in found:
        if isinstance(line, Fault):
            read.faults.append(line)
        else:
            usable.append((line.name, line.text, _spooled(line, spool)))
    texts = recognizer.stream_texts(image for _, _, image in usable)
    with Progress("Recognising", len(usable)) as progress:
        for (name, truth, image), text in zip(usable, texts, strict=True):
            if isinstance(text, LstmcoreError):
                read.faults.append(Fault.from_error("unreadable image", name, text))
            else:
                read.results.append(LineResult(name, truth, text))
                read.images.append(image)
            progress.advance(1)
    if not read.results:
        raise refusal("There is no usable line to evaluate.", read.faults)
    return read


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
