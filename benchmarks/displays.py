"""Lines of a seven-segment display, which looks like nothing that `eng` has seen."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from lstmcore.images.decode import encode_png
from lstmcore.rendering.degrading import degrade

HEIGHT, WIDTH, PITCH, STROKE = 40, 20, 32, 5
# The ends of the segments a to g, in widths and half heights.
ENDS = dict(zip("abcdefg", ("0010", "1011", "1112", "0212", "0102", "0001", "0111"), strict=True))
DIGITS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")


def write_display_lines(folder: Path, count: int, seed: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for number in range(count):
        digits = rng.integers(10, size=rng.integers(4, 8)).tolist()
        (folder / f"{number:04}.png").write_bytes(
            encode_png(degrade(_ink(digits), HEIGHT, 0.7, rng))
        )
        (folder / f"{number:04}.gt.txt").write_text("".join(map(str, digits)))
    return folder


def _ink(digits: list[int]) -> Image.Image:
    ink = Image.new("L", (PITCH * len(digits), HEIGHT + 2 * STROKE))
    for place, digit in enumerate(digits):
        for segment in DIGITS[digit]:
            ends = np.reshape(list(map(int, ENDS[segment])), (2, 2)) * (WIDTH, HEIGHT / 2)
            ends = ends.mean(axis=0) + 0.7 * (ends - ends.mean(axis=0))  # Segments do not touch.
            ends += STROKE + place * PITCH, STROKE
            ImageDraw.Draw(ink).line(ends.ravel().tolist(), 255, STROKE)
    return ink
