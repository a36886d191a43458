"""Rendering a folder of line images and .gt.txt files."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from lstmcore.config.render import RenderSettings
from lstmcore.corpus.pool import map_in_order
from lstmcore.errors import LstmcoreError
from lstmcore.files import available_cores, new_folder
from lstmcore.images.decode import encode_png
from lstmcore.progress import Progress
from lstmcore.rendering.degrading import degrade
from lstmcore.rendering.fonts import Font, bundled_font, draw_text, require_shaping
from lstmcore.rendering.texts import Script, write_script
from lstmcore.text.normalise import describe

log = logging.getLogger(__name__)

CHARACTERS_PER_TASK = 1000
CHARACTERS_PER_PROCESS = 5000  # Fewer do not repay the start of a process.
SIZE_RANGE = (0.85, 1.15)
MISSING_SHOWN = 20

_Task = Sequence[tuple[int, tuple[str, Path]]]


def render_lines(
    settings: RenderSettings, seed: int, output: Path, cores: int | None = None
) -> Script:
    """Fill a new or empty folder. The files depend on the settings and the seed alone."""
    if not settings.wanted:
        raise LstmcoreError("There is nothing to render. Give a text file or a pattern.")
    fonts = [Font(path) for path in settings.fonts or [bundled_font()]]
    script = write_script(settings, fonts, seed)
    problems = list(_missing_glyphs(script))
    if not script.lines:
        raise LstmcoreError("\n".join(problems))
    require_shaping("".join(sorted(set().union(*(text for text, _ in script.lines)))))
    for problem in problems:
        log.warning("%s", problem)

    numbered = list(enumerate(script.lines))
    characters = sum(len(text) for text, _ in script.lines)
    step = max(CHARACTERS_PER_TASK * len(numbered) // characters, 1)
    tasks = (numbered[at : at + step] for at in range(0, len(numbered), step))
    processes = min(cores or available_cores(), characters // CHARACTERS_PER_PROCESS)
    with new_folder(output) as folder, Progress("Rendering", len(numbered)) as progress:
        write = partial(_write_lines, settings, seed, folder)
        with closing(map_in_order(write, tasks, threads=1, processes=processes)) as counts:
            for done in counts:
                progress.advance(done)
    log.info("Rendered lines: %s, in %s.", f"{len(numbered):,}", output)
    return script


def render_line(
    text: str, font: Path, size: int, degradation: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw one line at about this font size."""
    size = round(size * rng.uniform(*SIZE_RANGE))
    return degrade(draw_text(text, font, size), size, degradation, rng)


def _write_lines(settings: RenderSettings, seed: int, folder: Path, task: _Task) -> int:
    for number, (text, font) in task:
        rng = np.random.default_rng([seed, number])
        pixels = render_line(text, font, settings.size, settings.degradation, rng)
        (folder / f"{number:06}.png").write_bytes(encode_png(pixels, rendered=True))
        (folder / f"{number:06}.gt.txt").write_bytes(f"{text}\n".encode())
    return len(task)


def _missing_glyphs(script: Script) -> Iterator[str]:
    for font, counts in script.missing.items():
        shown = counts.most_common(MISSING_SHOWN)
        listed = ", ".join(f"{describe(letter)} in {lines:,}" for letter, lines in shown)
        more = f", and {len(counts) - len(shown):,} more" if len(counts) > len(shown) else ""
        yield f"{font}: glyphs are missing, by number of lines: {listed}{more}."
    if script.skipped:
        yield f"Lines that no font can draw are left out: {script.skipped:,}. Add a font for them."
