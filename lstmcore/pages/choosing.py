"""Choosing the installed model that reads some lines best."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lstmcore.engine.line_outputs import LineImage
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.metrics import total_errors
from lstmcore.model.model import Model
from lstmcore.model.trained_lines import has_seen
from lstmcore.tessformat import installed
from lstmcore.tessformat.traineddata import read_traineddata

FIRST_ROUND = 8  # lines, which every model reads
SECOND_ROUND = 48
FINALISTS = 4
CLOSE_FACTOR, CLOSE_MARGIN = 1.5, 3.0  # A close error is at most factor x the best + margin.
MAX_UNKNOWN_LETTERS = 0.5  # A model for another script is not tried.

Reader = Callable[[Sequence[LineImage]], list[str]]
Judge = Callable[[list[int], list[str]], float]
"""From the numbers of some lines and a model's readings of them to an error in percent."""


class Candidate(NamedTuple):
    """An installed model, and its error in percent on a sample of the lines."""

    path: Path
    error: float


def rank_on_lines(
    images: Sequence[LineImage],
    texts: Sequence[str],
    workers: Workers,
    digests: Sequence[bytes] = (),
    only_close: bool = False,
) -> list[Candidate]:
    """Return the best few installed models by their CER on transcribed lines, the best first.

    The list is empty if none knows the script. Only a sample of `images` is touched. A model
    that was trained on the lines, as their `digests` tell, takes no part.
    """

    def cer(numbers: list[int], readings: list[str]) -> float:
        truths = [texts[number] for number in numbers]
        return total_errors(truths, readings).cer

    sample = "".join(texts[number] for number in spread(len(texts), SECOND_ROUND))
    return rank_installed(images, sample, cer, workers, digests, only_close)


def rank_installed(
    images: Sequence[LineImage],
    text: str,
    judge: Judge,
    workers: Workers,
    digests: Sequence[bytes] = (),
    only_close: bool = False,
) -> list[Candidate]:
    """Rank the models that know most letters of `text`: all on a few lines, the best on more.

    With `only_close`, those that are far behind after the few lines are left out.
    """

    def tried(path: Path, model: Model, count: int) -> Candidate:
        numbers = spread(len(images), count)
        readings = plain_reader(model, workers)([images[number] for number in numbers])
        gc.collect()  # A reader's buffers hang in cycles, and a hundred models may be installed.
        return Candidate(path, judge(numbers, readings))

    first = _best_first([tried(*one, FIRST_ROUND) for one in _models_for(text, digests)])[
        :FINALISTS
    ]
    if only_close:
        first = [one for one in first if one.error <= CLOSE_FACTOR * first[0].error + CLOSE_MARGIN]
    if len(images) <= FIRST_ROUND:
        return first
    return _best_first([tried(path, read_traineddata(path), SECOND_ROUND) for path, _ in first])


def plain_reader(model: Model, workers: Workers) -> Reader:
    """Read with the network alone, in any thread. An unreadable image gives an empty text."""
    recognizer = Recognizer(model, workers, installed.followed_version(), dictionaries=False)
    return lambda images: [
        text if isinstance(text, str) else "" for text in recognizer.stream_texts(images)
    ]


def installed_models() -> list[Path]:
    """List the files of the installed Tesseract's languages and scripts."""
    folder = installed.tessdata_folder()
    return sorted(folder.glob("**/*.traineddata")) if folder else []


def language_of(path: Path) -> str:
    """Name an installed model as `tesseract -l` does."""
    return str(path.relative_to(installed.tessdata_folder() or path.parent).with_suffix(""))


def spread(total: int, count: int) -> list[int]:
    """Pick at most `count` evenly spaced numbers below `total`."""
    count = min(count, total)
    return [(2 * step + 1) * total // (2 * count) for step in range(count)]


def _models_for(text: str, digests: Sequence[bytes]) -> Iterator[tuple[Path, Model]]:
    letters = Counter(filter(str.isalnum, text))
    for path in installed_models():
        try:
            model = read_traineddata(path)
        except LstmcoreError:
            continue  # Such as `osd`, which has no network.
        if has_seen(model.trained_lines, digests):
            continue
        known = set("".join(model.codec.alphabet.ids))
        unknown = sum(count for letter, count in letters.items() if letter not in known)
        if not model.vertical and unknown <= MAX_UNKNOWN_LETTERS * letters.total():
            yield path, model


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.error)
