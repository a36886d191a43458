"""The decoder that the trainer and recognition call."""

import copy
import threading
from collections.abc import Container
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lstmcore.decoding.beams import NO_SOURCE, NODE, UNKNOWN_WORD, Beams, empty_heads, new_beams
from lstmcore.decoding.codes import NO_CHARACTER, build_branches
from lstmcore.decoding.lexicon import POSITION, build_lexicon
from lstmcore.decoding.paths import Rules, Scratch, best_path
from lstmcore.decoding.words import Positions
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries

# Compiled into Tesseract's recognition. Its trainer and lstmeval use 1 and 0.
DICT_RATIO = 2.25
CERTAINTY_OFFSET = -0.085

# With one code per character and no dictionary, the best free path can join any other within
# three frames, and loses at most ln 3 in each. So a path this far behind it can never win.
_HOPELESS = 4.0
_POSITIONS_PER_FRAME = 32


class Decoded(NamedTuple):
    """The best reading of a line, from left to right."""

    ids: np.ndarray  # of the alphabet
    codes: np.ndarray  # of the network, without blanks and repeats
    frames: np.ndarray  # where each id was completed
    path: np.ndarray  # one `beams.NODE` per frame


class Decoder:
    """Tesseract's beam search. `decode` is thread-safe, and searches without the GIL.

    `plain` is for networks with an O1s output, which give one code per frame. Such frames are
    read one by one, as Tesseract's trainer reads them. Its recognition lets them count the blank's
    probability too, as CTC frames do: ask for that with `always_pool`. The ids in `forbidden`
    are never read.
    """

    def __init__(
        self,
        codec: Codec,
        dictionaries: Dictionaries | None = None,
        dict_ratio: float = DICT_RATIO,
        certainty_offset: float = CERTAINTY_OFFSET,
        plain: bool = False,
        always_pool: bool = False,
        forbidden: Container[int] = (),
    ) -> None:
        self._lexicon = build_lexicon(dictionaries, codec) if dictionaries else None
        self._lengths = max(map(len, codec.recoder.codes))
        simple = not dictionaries and not forbidden and self._lengths == 1
        self._rules = Rules(
            branches=build_branches(codec.recoder.codes, codec.classes, codec.blank, forbidden),
            classes=int(codec.classes),
            blank=int(codec.blank),
            merge_repeats=not plain,
            pooling=always_pool or not plain,
            ratio=np.float32(dict_ratio),
            offset=float(certainty_offset),
            margin=_HOPELESS if simple else np.inf,
        )
        # Of the ids with the same code, the last is read.
        self._ids = {codes[0]: id_ for id_, codes in enumerate(codec.recoder.codes) if simple}
        self._heads = empty_heads(self._lengths, self._lexicon is not None)
        self._nodes_per_frame = int(self._heads["width"].sum())
        self._roots = self._root_nodes()
        self._threads = threading.local()

    def weighted(self, dict_ratio: float, certainty_offset: float) -> Decoder:
        """Return a decoder with another ratio and offset, which shares this one's tables."""
        other = copy.copy(self)
        ratio, offset = np.float32(dict_ratio), float(certainty_offset)
        other._rules = self._rules._replace(ratio=ratio, offset=offset)
        return other

    def decode(self, probabilities: np.ndarray) -> Decoded:
        """Read one line's probabilities, (frames, classes)."""
        if probabilities.ndim != 2 or probabilities.shape[1] != self._rules.classes:
            raise ValueError(f"need (frames, {self._rules.classes}), not {probabilities.shape}")
        room = _POSITIONS_PER_FRAME * (len(probabilities) + 1)
        while (decoded := self._search(probabilities, room)) is None:
            room *= 4
        return decoded

    def skim(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return ids and codes, from each frame's likeliest code where those always spell a text.

        That is ten times as fast as the search, but loses a weak character now and then.
        """
        if not self._ids:
            return self.decode(probabilities)[:2]
        best = probabilities.argmax(axis=1).tolist()
        runs = (code for code, _ in groupby(best)) if self._rules.merge_repeats else best
        codes = [code for code in runs if code != self._rules.blank and code in self._ids]
        return np.array([self._ids[code] for code in codes], np.int32), np.array(codes, np.int32)

    def _search(self, probabilities: np.ndarray, room: int) -> Decoded | None:
        """Return the best reading, or None if `room` lexicon positions were too few."""
        positions = None
        if self._lexicon is not None:
            starts = self._lexicon.starts
            positions = Positions(np.empty(room, POSITION), np.array([len(starts)]))
            positions.pool[: len(starts)] = starts
        frames = len(probabilities)
        beams, scratch, own_rows = self._memory(frames)
        rows, path, spelt = (
            own_rows[:frames],
            np.empty(frames, NODE),
            np.empty((3, frames), np.int32),
        )
        rows[:] = probabilities  # The kernel is compiled for one kind of array.
        ids, codes = best_path(
            rows, self._rules, self._lexicon, positions, beams, scratch, path, spelt
        )
        if positions and positions.used[0] > room:
            return None
        return Decoded(spelt[0, :ids], spelt[2, :codes], spelt[1, :ids], path)

    def _memory(self, frames: int) -> tuple[Beams, Scratch, np.ndarray]:
        """Return this thread's memory, with room for so many frames. A search leaves it clean."""
        own, roots = self._threads, len(self._roots)
        if getattr(own, "frames", -1) < frames:
            frames *= 2  # Lines often come shortest first, and untouched memory costs nothing.
            rows = np.empty((frames, self._rules.classes), np.float32)
            lattice = np.empty(roots + frames * self._nodes_per_frame + 1, NODE)
            lattice[:roots] = self._roots
            certainties = np.empty((self._rules.classes, 2), np.float32)
            scratch = Scratch(lattice, roots, certainties, np.zeros(6, np.int64))
            own.frames, own.memory = frames, (new_beams(self._heads, self._lengths), scratch, rows)
        return own.memory

    def _root_nodes(self) -> np.ndarray:
        """A line starts outside the lexicon and, if there is one, inside it."""
        roots = np.zeros(1 if self._lexicon is None else 2, NODE)
        roots["code"] = roots["character"] = roots["latest"] = NO_CHARACTER
        roots["source"] = UNKNOWN_WORD
        if self._lexicon is not None:
            inside = roots[1]
            inside["in_lexicon"] = inside["before_word"] = True
            inside["source"], inside["positions"] = NO_SOURCE, len(self._lexicon.starts)
        return roots
