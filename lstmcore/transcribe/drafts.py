"""A model's reading of a line, with its doubt about each character."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from lstmcore.decoding.search import Decoded
from lstmcore.engine.line_outputs import LineImage
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.model.model import Model
from lstmcore.pages import tesseract
from lstmcore.pages.scans import Page
from lstmcore.tessformat.installed import followed_version
from lstmcore.text.alphabet import SPACE
from lstmcore.text.codec import Codec
from lstmcore.text.normalise import clean

UNSURE = 0.15
RAW_LINE = 13  # Tesseract's segmentation mode

Piece = tuple[str, bool]
"""A run of text, and whether it is marked."""


class Draft(NamedTuple):
    """A text in reading order. Each code point has a doubt: about the chance that it is wrong."""

    text: str = ""
    doubts: tuple[float, ...] = ()

    def pieces(self) -> list[Piece]:
        """Cut the text into sure and unsure runs, never between a letter and its marks."""
        letters = [
            (letter[0], max(self.doubts[letter.start() : letter.end()]) >= UNSURE)
            for letter in regex.finditer(r"\X", self.text)
        ]
        runs = groupby(letters, key=lambda letter: letter[1])
        return [("".join(text for text, _ in run), unsure) for unsure, run in runs]


class Drafter:
    """Reads lines with one model, as Tesseract would."""

    def __init__(self, model: Model, workers: Workers) -> None:
        recognizer = Recognizer(model, workers, followed_version(), vertical=model.vertical)
        self._outputs, self._decoder = recognizer.outputs, recognizer.decoder(dictionaries=True)
        self._codec = model.codec

    def read(self, images: Sequence[LineImage]) -> list[Draft]:
        """An image that the model cannot take gets an empty draft."""
        drafts = self._outputs.map(images, self._draft)
        return [draft if isinstance(draft, Draft) else Draft() for draft in drafts]

    def _draft(self, probabilities: np.ndarray) -> Draft:
        decoded = self._decoder.decode(probabilities)
        if not len(decoded.ids):
            return Draft()
        doubts = symbol_doubts(probabilities, decoded, self._codec.blank)
        return in_reading_order(decoded.ids.tolist(), doubts.tolist(), self._codec)


def read_by_tesseract(image: Path, model: Path) -> Draft:
    """Let the installed Tesseract read a line. It tells no doubts, but needs no kernels."""
    text = clean(tesseract.run(Page(image).open(), image, model, RAW_LINE))
    return Draft(text, (0.0,) * len(text))


def symbol_doubts(probabilities: np.ndarray, decoded: Decoded, blank: int) -> np.ndarray:
    """Doubt a symbol that has a low peak, or a rival in the frames around it.

    Tesseract's certainty also drops where the network only hesitates about a symbol's first frame,
    and in every word outside the dictionary.
    """
    codes, starts = decoded.path["code"], decoded.frames
    frames, emits = np.arange(len(codes)), codes != blank
    before = np.maximum.accumulate(np.where(emits, frames, 0))
    after = np.minimum.accumulate(np.where(emits, frames, frames[-1])[::-1])[::-1]
    rivals = probabilities.copy()
    rivals[:, blank] = rivals[frames, codes[before]] = rivals[frames, codes[after]] = 0
    peaks = np.maximum.reduceat(np.where(emits, probabilities[frames, codes], 0), starts)
    halfway = np.append(0, (starts[:-1] + starts[1:] + 1) // 2)
    return np.maximum(1 - peaks, np.maximum.reduceat(rivals.sum(axis=1), halfway))


def in_reading_order(ids: list[int], doubts: list[float], codec: Codec) -> Draft:
    """Take symbols from left to right, and keep each one's doubt with its text."""
    parts = list(_parts(ids, doubts, codec))
    each = tuple(doubt for text, doubt in parts for _ in text)
    return Draft("".join(text for text, _ in parts), each)


def _parts(ids: list[int], doubts: list[float], codec: Codec) -> Iterator[tuple[str, float]]:
    previous = None
    for word in codec.words(ids):
        if previous and word.after_space:
            gap = word.start - 1 if previous.start < word.start else word.stop
            yield " ", doubts[gap] if ids[gap] == SPACE else 0.0
        previous, text = word, word.text.strip()
        places = [place for place in range(word.start, word.stop) if ids[place] != SPACE]
        symbols = [(codec.symbols[ids[place]], doubts[place]) for place in places]
        for order in (symbols, symbols[::-1]):
            if "".join(symbol for symbol, _ in order) == text:
                yield from order
                break
        else:  # A word that runs both ways is as sure as its worst symbol.
            yield text, max(doubts[word.start : word.stop])
