"""Pages of known text. To draw those in sample/ anew: python -m tests.pages.drawing"""

import re
import textwrap
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SIZE, PITCH, BORDER = 30, 48, 60
SAMPLE = Path(__file__).with_name("sample")
PROSE = " ".join((SAMPLE.parents[2] / "data" / "sample.txt").read_text("utf-8").split())
LINES = [
    "The ferry left the harbour at seven, and the town",
    "grew small behind it. Nobody on board had slept,",
    "because the wind had shaken every window of the",
    "inn until morning. A boy sold coffee from a kettle",
    "while his sister counted the coins twice. Later the",
    "captain came down to say that they would arrive",
    "before noon, if the weather held and the old engine",
    "kept its temper for another forty miles of water.",
]


def draw_page(*columns, width=800):
    """Draw in the font that comes with Pillow."""
    font = ImageFont.load_default(SIZE)
    size = width * len(columns) + BORDER, max(map(len, columns)) * PITCH + 2 * BORDER
    page = Image.new("L", size, 255)
    for across, lines in enumerate(columns):
        for down, line in enumerate(lines):
            place = BORDER + across * width, BORDER + down * PITCH
            ImageDraw.Draw(page).text(place, line, 0, font)
    return page


def typeset(text, width=44):
    """Break a text into lines, and divide the long words that begin one."""
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    for at in range(1, len(lines)):
        if re.match(r"[^\W\d]{6}", lines[at]):
            lines[at - 1 : at + 1] = f"{lines[at - 1]} {lines[at][:3]}-", lines[at][3:]
    return lines


def flowing(lines):
    """Undo the line breaks and the hyphenation, as an e-text does."""
    return "\n".join(lines).replace("-\n", "").replace("\n", " ")


def write_page(path, lines, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    draw_page(lines).convert("1", dither=Image.Dither.NONE).save(path, optimize=True)
    path.with_suffix(".txt").write_text(f"{text or flowing(lines)}\n", "utf-8")


if __name__ == "__main__":
    lines = typeset(PROSE)
    write_page(SAMPLE / "train" / "1.png", ["A RUNNING TITLE", *lines[:12]], flowing(lines[:12]))
    write_page(SAMPLE / "test" / "2.png", lines[16:22])
