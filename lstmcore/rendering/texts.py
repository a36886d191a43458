"""Choosing the text and the font of each line."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import regex

from lstmcore.config.render import MAX_LINES, RenderSettings
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text
from lstmcore.rendering.fonts import Font
from lstmcore.rendering.patterns import Pattern
from lstmcore.text.normalise import clean

MAX_FILE_BYTES = 256 * 2**20
LINES_PER_PATTERN = 1000

_GRAPHEME = regex.compile(r"\X")


@dataclass
class Script:
    """The lines to draw, each with its font, and the account of missing glyphs."""

    lines: list[tuple[str, Path]] = field(default_factory=list)
    missing: dict[Path, Counter[str]] = field(default_factory=dict)
    """For each font, the number of lines that it cannot draw for lack of each character."""
    skipped: int = 0
    """Lines that no font can draw."""


def write_script(settings: RenderSettings, fonts: Sequence[Font], seed: int) -> Script:
    """Decide on all lines. Fonts take turns, each with the lines for which it has all glyphs."""
    rng = random.Random(seed)
    script = Script()
    patterns = [Pattern(source) for source in settings.patterns]
    rows = [row for path in settings.text for row in _read_rows(path, settings.max_characters)]
    drawable = [(row, able) for row in rows if (able := _able(row, fonts, script))]

    from_text = sum(len(able) for _, able in drawable)
    from_patterns = LINES_PER_PATTERN * len(patterns)
    if settings.lines and (from_text or patterns):
        from_text = round(settings.lines * from_text / (from_text + from_patterns))
        from_patterns = settings.lines - from_text if patterns else 0
    if from_text + from_patterns > MAX_LINES:
        raise LstmcoreError(
            f"This would give {from_text + from_patterns:,} lines, and the limit is {MAX_LINES:,}. "
            "Set their number with --lines or render.lines."
        )

    script.lines += itertools.islice(_text_lines(drawable, settings, rng), from_text)
    for pattern in itertools.islice(itertools.cycle(patterns), from_patterns):
        text = pattern.sample(rng)
        if able := _able(text, fonts, script):
            script.lines.append((text, rng.choice(able).path))
    return script


def wrap(text: str, width: int) -> Iterator[str]:
    """Break a clean text at spaces, and words that are too long between their graphemes."""
    line = ""
    for word in text.split():
        if line and len(line) + 1 + len(word) <= width:
            line += " " + word
            continue
        if line:
            yield line
        line = ""
        for piece in [word] if len(word) <= width else _GRAPHEME.findall(word):
            if line and len(line) + len(piece) > width:
                yield line
                line = ""
            line += piece
    if line:
        yield line


def _read_rows(path: Path, width: int) -> list[str]:
    # A soft hyphen is not drawn, so it must not stand in the transcription.
    content = read_text(path, MAX_FILE_BYTES).replace("\xad", "")
    rows = [row for paragraph in content.splitlines() for row in wrap(clean(paragraph), width)]
    if not rows:
        raise LstmcoreError(f"{path}: the file has no text. Write the lines to render into it.")
    return rows


def _able(text: str, fonts: Sequence[Font], script: Script) -> list[Font]:
    """Return the fonts that can draw a text, and note what the others lack."""
    able = []
    for font in fonts:
        if missing := font.missing(text):
            script.missing.setdefault(font.path, Counter()).update(sorted(missing))
        else:
            able.append(font)
    script.skipped += not able
    return able


def _text_lines(
    drawable: list[tuple[str, list[Font]]], settings: RenderSettings, rng: random.Random
) -> Iterator[tuple[str, Path]]:
    """Go through the rows without end, each time in a new order and with each row's next font."""
    order = [(row, rng.sample(able, len(able))) for row, able in drawable]
    most_fonts = max(len(able) for _, able in order)
    for turn in itertools.cycle(range(most_fonts)):
        rng.shuffle(order)
        for row, able in order:
            if turn < len(able):
                shuffled = rng.random() < settings.shuffled_share
                font = able[turn]
                text = _random_words(drawable, font, len(row), rng) if shuffled else ""
                yield text or row, font.path


def _random_words(
    drawable: list[tuple[str, list[Font]]], font: Font, length: int, rng: random.Random
) -> str:
    words = (rng.choice(rng.choice(drawable)[0].split()) for _ in range(length // 2 + 1))
    return next(wrap(" ".join(word for word in words if not font.missing(word)), length), "")
