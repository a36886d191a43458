"""A set of lines to score, wherever their images come from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lstmcore.corpus.store import Corpus


@dataclass(frozen=True)
class LineSet:
    """Names, transcriptions and images in one order. An image is loaded when it is called."""

    names: Sequence[str]
    truths: Sequence[str]
    images: Sequence[Callable[[], np.ndarray]]

    @classmethod
    def of(cls, corpus: Corpus, indexes: Iterable[int]) -> LineSet:
        """Take some lines of a corpus."""
        chosen = [int(index) for index in indexes]
        return cls(
            [corpus.names[index] for index in chosen],
            [corpus.texts[index] for index in chosen],
            [partial(corpus.image, index) for index in chosen],
        )

    def only(self, positions: Sequence[int]) -> LineSet:
        """Keep the lines at these positions."""
        return LineSet(
            [self.names[position] for position in positions],
            [self.truths[position] for position in positions],
            [self.images[position] for position in positions],
        )

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, other: LineSet) -> LineSet:
        return LineSet(
            [*self.names, *other.names],
            [*self.truths, *other.truths],
            [*self.images, *other.images],
        )
