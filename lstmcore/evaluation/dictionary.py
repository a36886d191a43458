"""Whether the dictionaries help on some lines, and at which ratio and certainty offset."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lstmcore.decoding.reading import text_of
from lstmcore.decoding.search import CERTAINTY_OFFSET, DICT_RATIO
from lstmcore.documents import Document
from lstmcore.engine.line_outputs import LineImage
from lstmcore.engine.recognition import Recognizer
from lstmcore.errors import LstmcoreError
from lstmcore.metrics import ErrorCounts, count_errors
from lstmcore.progress import Progress

MAX_RATIO = 100
MAX_OFFSET = 20


@dataclass(frozen=True)
class Grid:
    """The values to try. Tesseract's own are always added."""

    ratios: Sequence[float] = (1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0)
    offsets: Sequence[float] = (0.0, -0.04, -0.15, -0.3)

    def __post_init__(self) -> None:
        if not all(0 < ratio <= MAX_RATIO for ratio in self.ratios):
            raise LstmcoreError(f"A dictionary ratio must be above 0 and at most {MAX_RATIO}.")
        if not all(abs(offset) <= MAX_OFFSET for offset in self.offsets):
            raise LstmcoreError(f"A certainty offset must be from -{MAX_OFFSET} to {MAX_OFFSET}.")

    def pairs(self) -> list[tuple[float, float]]:
        """List each ratio with each offset."""
        ratios, offsets = {DICT_RATIO, *self.ratios}, {CERTAINTY_OFFSET, *self.offsets}
        return list(product(sorted(ratios), sorted(offsets, reverse=True)))


class GridPoint(NamedTuple):
    """The errors with dictionaries at one ratio and offset."""

    ratio: float
    offset: float
    errors: ErrorCounts

    def document(self) -> Document:
        return {"ratio": self.ratio, "offset": self.offset} | _rates(self.errors)


@dataclass(frozen=True)
class GridSearch:
    """`stock` has the values that are compiled into Tesseract, and is among the `points`."""

    without: ErrorCounts
    stock: GridPoint
    points: tuple[GridPoint, ...]

    @property
    def best(self) -> GridPoint:
        """The point with the fewest character errors, then word errors; the stock one on a tie."""
        return min((self.stock, *self.points), key=lambda point: _rank(point.errors))

    @property
    def helps(self) -> bool:
        """Whether stock Tesseract reads these lines better with the dictionaries."""
        return _rank(self.stock.errors) < _rank(self.without)

    def verdict(self) -> str:
        """Say in a sentence what the dictionaries do to these lines."""
        same = _rank(self.stock.errors) == _rank(self.without)
        effect = "help" if self.helps else "make no difference" if same else "hurt"
        by_words = not same and self.stock.errors.cer == self.without.cer
        name, rate = ("WER", attrgetter("wer")) if by_words else ("CER", attrgetter("cer"))
        return (
            f"The dictionaries {effect} on these lines: in stock Tesseract, {name} is "
            f"{rate(self.stock.errors):.2f}% with them and {rate(self.without):.2f}% without."
        )

    def table(self) -> list[str]:
        """Lay out the CER with one row per ratio and one column per offset."""
        offsets = dict.fromkeys(point.offset for point in self.points)
        rows = ["ratio \\ offset" + "".join(f"{offset:9g}" for offset in offsets)]
        for ratio, points in groupby(self.points, lambda point: point.ratio):
            rows.append(f"{ratio:<14g}" + "".join(f"{point.errors.cer:9.3f}" for point in points))
        return rows

    def document(self) -> Document:
        """Return the results, ready for JSON."""
        return {
            "dictionary_helps": self.helps,
            "without": _rates(self.without),
            "stock": self.stock.document(),
            "best": self.best.document(),
            "points": [point.document() for point in self.points],
        }


def grid_search(
    recognizer: Recognizer, images: Iterable[LineImage], truths: Sequence[str], grid: Grid
) -> GridSearch:
    """Run each line through the network once, and decode it at every point of the grid."""
    pairs = grid.pairs()
    with_dictionaries = recognizer.decoder(dictionaries=True)
    decoders = [recognizer.decoder(dictionaries=False)]
    decoders += [with_dictionaries.weighted(ratio, offset) for ratio, offset in pairs]
    codec = recognizer.model.codec

    def texts(probabilities: np.ndarray) -> list[str]:
        return [text_of(decoder.decode(probabilities), codec) for decoder in decoders]

    totals = [ErrorCounts()] * len(decoders)
    with Progress("Grid search", len(truths)) as progress:
        for truth, found in zip(truths, recognizer.outputs.map(images, texts), strict=True):
            if isinstance(found, LstmcoreError):
                raise found
            errors = {text: count_errors(truth, text) for text in set(found)}
            totals = [total + errors[text] for total, text in zip(totals, found, strict=True)]
            progress.advance(1)
    points = [GridPoint(*values, total) for values, total in zip(pairs, totals[1:], strict=True)]
    return GridSearch(totals[0], points[pairs.index((DICT_RATIO, CERTAINTY_OFFSET))], tuple(points))


def _rank(errors: ErrorCounts) -> tuple[int, int]:
    return errors.character_errors, errors.word_errors


def _rates(errors: ErrorCounts) -> Document:
    return {"cer": errors.cer, "wer": errors.wer}
