"""Rendered lines of the start model's own language, on which a fine-tune goes on training.

Without them it forgets every character and typeface that the user's lines lack. A model's notes
hold only their texts and fonts, from which any job can draw them again.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lstmcore.config.finetune import FinetuneSettings
from lstmcore.engine.line_outputs import all_read
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.line_set import LineSet
from lstmcore.metrics import total_errors
from lstmcore.model.model import Model
from lstmcore.rendering.fonts import Font, bundled_font, can_shape
from lstmcore.rendering.job import render_line
from lstmcore.tessformat.installed import NEWEST
from lstmcore.text.bidi import order_flaw
from lstmcore.text.codec import Codec
from lstmcore.text.sampling import is_in_reading_order, random_words

BUNDLED_FONTS = (
    *("STIXGeneral", "DejaVuSans", "DejaVuSerif", "STIXGeneralItalic", "DejaVuSansMono"),
    *("STIXGeneralBol", "DejaVuSans-Bold", "DejaVuSerif-Italic", "DejaVuSans-Oblique"),
)
LINES, CHECK_LINES, LINE_LENGTH = 600, 120, 24
SIZE, DEGRADATION = 32, 0.6

# A font serves if it has this share of the words, and the start model reads it this well.
MIN_COVERAGE, MAX_CER = 0.6, 15
WORDS_TRIED, LINES_TRIED = 100, 6

Script = list[tuple[str, str]]
"""Texts, each with the name of a bundled font or the path of another."""


class _Trial(NamedTuple):
    """A font, an endless supply of texts that it can draw, and the start model's CER on some."""

    font: str
    texts: Iterator[str]
    cer: float


def write_rehearsal(
    start: Model, codec: Codec, finetune: FinetuneSettings, seed: int, cores: int | None = 1
) -> Script:
    """Choose the lines, or none if no font shows what the start model knows.

    The first CHECK_LINES are not for training. `codec` is that of the model to be trained.
    """
    if start.vertical:
        return []
    names = [*(str(path.absolute()) for path in finetune.rehearsal_fonts), *BUNDLED_FONTS]
    fonts = {name: Font(_font_file(name)) for name in names}
    order = is_in_reading_order(start.codec, start.dictionaries)
    words = random_words(start.codec, start.dictionaries, seed, order)
    with Workers(cores) as workers:
        reader = Recognizer(start, workers, NEWEST, dictionaries=False)
        trials = list(_try_fonts(fonts, words, codec, reader))
    served = cycle(trial for trial in trials if trial.cer <= MAX_CER)
    return [(next(trial.texts), trial.font) for trial in islice(served, CHECK_LINES + LINES)]


class DrawnLines(Sequence[tuple[str, np.ndarray]]):
    """Each text of a script with its image, which is drawn when it is first asked for."""

    def __init__(self, script: Script) -> None:
        self._script, self._draw = script, cache(self._image)

    def __len__(self) -> int:
        return len(self._script)

    def __getitem__(self, index: Any) -> Any:
        return self._script[index][0], self._draw(index)

    def line_set(self) -> LineSet:
        """Leave the drawing to whoever reads the lines."""
        texts = [text for text, _ in self._script]
        return LineSet(texts, texts, [partial(self._draw, index) for index in range(len(self))])

    def _image(self, index: int) -> np.ndarray:
        text, font = self._script[index]
        return render_line(text, _font_file(font), SIZE, DEGRADATION, np.random.default_rng(index))


def _font_file(name: str) -> Path:
    return bundled_font(name) if name in BUNDLED_FONTS else Path(name)


def _try_fonts(
    fonts: dict[str, Font], words: Iterator[str], codec: Codec, reader: Recognizer
) -> Iterator[_Trial]:
    sample = list(islice(words, WORDS_TRIED))
    for name, font in fonts.items():
        usable = partial(_is_usable, font, codec)
        if sum(map(usable, sample)) >= MIN_COVERAGE * len(sample):
            texts = _lines(filter(usable, words))
            script = [(text, name) for text in islice(texts, LINES_TRIED)]
            lines = DrawnLines(script).line_set()
            errors = total_errors(lines.truths, all_read(reader.stream_texts(lines.images)))
            yield _Trial(name, texts, errors.cer)


def _is_usable(font: Font, codec: Codec, word: str) -> bool:
    if not word or unicodedata.category(word[0]) in ("Mn", "Mc", "Me", "Cf"):
        return False  # A mark needs a letter before it.
    return not (font.missing(word) or codec.alphabet.missing(word)) and can_shape(word)


def _lines(words: Iterator[str]) -> Iterator[str]:
    while True:
        line = next(words)
        while len(line) < LINE_LENGTH:
            line += " " + next(words)
        # Mixed directions may garble a whole line, but seldom one word.
        yield line.split()[0] if order_flaw(line) else line
