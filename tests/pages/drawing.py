"""Pages of known text, in the font that comes with Pillow."""

from PIL import Image, ImageDraw, ImageFont

SIZE, PITCH, BORDER = 30, 48, 60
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
    font = ImageFont.load_default(SIZE)
    size = width * len(columns) + BORDER, max(map(len, columns)) * PITCH + 2 * BORDER
    page = Image.new("L", size, 255)
    for across, lines in enumerate(columns):
        for down, line in enumerate(lines):
            ImageDraw.Draw(page).text(
                (BORDER + across * width, BORDER + down * PITCH), line, 0, font
            )
    return page
