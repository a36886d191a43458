"""`python scripts/sample_scans.py FOLDER`: the tutorial's sample, six pages of a worn old print.

FOLDER/scans has the pages. FOLDER/typed and FOLDER/proof have some again, each beside its text.
"""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lstmcore.rendering.degrading import degrade
from lstmcore.rendering.fonts import bundled_font

TEXT = Path(__file__).resolve().parents[1] / "data" / "sample.txt"
PAGES, ROWS = 6, 20
WITH_TEXT = {1: "typed", 2: "typed", 5: "proof"}
SIZE, PITCH, MEASURE, BORDER = 36, 50, 760, 90  # In pixels.
WEAR = 1.7
INK, PAPER = "#2b2118", "#f6ecd2"


def with_long_s(text: str) -> str:
    """Old printers kept the round s for the end of a word."""
    return re.sub(r"s(?=[a-z])", "ſ", text)


def break_lines(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    lines = [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}".strip()
        if font.getlength(with_long_s(longer)) <= MEASURE:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


def print_page(lines: list[str], font: ImageFont.FreeTypeFont, seed: int) -> Image.Image:
    """Set justified lines from loose type, and age the sheet."""
    rng = np.random.default_rng(seed)
    ink = Image.new("L", (MEASURE + 2 * BORDER, ROWS * PITCH + 2 * BORDER))
    pen = ImageDraw.Draw(ink)
    for row, line in enumerate(map(with_long_s, lines)):
        slack = (MEASURE - sum(map(font.getlength, line))) / line.count(" ")
        x = float(BORDER)
        for letter in line:
            place = x + rng.normal(0, 0.4), BORDER + row * PITCH + rng.normal(0, 0.7)
            pen.text(place, letter, 255, font, stroke_width=rng.uniform(0.1, 0.7))
            x += font.getlength(letter) + (slack if letter == " " else 0)
    return ImageOps.colorize(Image.fromarray(degrade(ink, SIZE, WEAR, rng)), INK, PAPER)


def write_sample(folder: Path) -> None:
    font = ImageFont.truetype(bundled_font("STIXGeneralItalic"), SIZE)
    lines = break_lines(TEXT.read_text("utf-8"), font)
    for name in {"scans", *WITH_TEXT.values()}:
        (folder / name).mkdir(parents=True)
    for number in range(1, PAGES + 1):
        page = lines[(number - 1) * ROWS : number * ROWS]
        scan = folder / "scans" / f"page-{number}.jpg"
        print_page(page, font, number).save(scan, quality=85, dpi=(200, 200))
        if number in WITH_TEXT:
            copy = Path(shutil.copy(scan, folder / WITH_TEXT[number]))
            copy.with_suffix(".txt").write_text("\n".join(page) + "\n", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Name one folder that does not exist yet.")
    write_sample(Path(sys.argv[1]))
