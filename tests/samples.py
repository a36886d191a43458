"""Small lines that a tiny network learns quickly, for the tests of every area."""

import numpy as np
from PIL import Image, ImageOps

from lstmcore.config.loading import load_settings
from lstmcore.images.decode import encode_png
from lstmcore.rendering.fonts import bundled_font
from lstmcore.rendering.job import render_line
from lstmcore.steps import Job, load

ARABIC_LINES = [
    "خرج الصياد من بيته قبل طلوع الشمس",
    "وكان البحر هادئا، والريح قليلة",
    "فلما وصل إلى الجزيرة (سنة 1250) نزل بها",
    "ثم عاد في المساء ومعه سمك كثير",
]


def line_image(text, seed=0, size=24, degradation=0.3):
    """A grey uint8 image of a text in DejaVu Sans, which also has Arabic and Hebrew."""
    return render_line(text, bundled_font(), size, degradation, np.random.default_rng(seed))


def random_texts(count, seed=0, alphabet="0123456789", words=None, length=(3, 6)):
    """Texts of `length` (least, most) characters of `alphabet`, or of one to three `words`."""
    rng = np.random.default_rng(seed)
    texts = []
    while len(texts) < count:
        if words:
            text = " ".join(rng.choice(list(words), rng.integers(1, 4)))
        else:
            text = "".join(rng.choice(list(alphabet), rng.integers(length[0], length[1] + 1)))
        if text.strip():
            texts.append(" ".join(text.split()))
    return texts


def write_lines(folder, texts, seed=0, size=24, degradation=0.3):
    """Write 0000.png beside 0000.gt.txt and so on, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        pixels = line_image(text, [seed, number], size, degradation)
        (folder / f"{number:04}.png").write_bytes(encode_png(pixels))
        (folder / f"{number:04}.gt.txt").write_text(f"{text}\n", encoding="utf-8")
    return folder


def rendered_lines(folder, count, seed=0, alphabet="0123456789", words=None, length=(3, 6), **look):
    """Write random lines and return the folder. Different seeds give different images."""
    return write_lines(folder, random_texts(count, seed, alphabet, words, length), seed, **look)


def pairs(folder):
    """The image paths of a folder of lines in order, and their texts."""
    images = sorted(folder.glob("*.png"))
    return images, [path.with_suffix(".gt.txt").read_text("utf-8").strip() for path in images]


def page_of(images):
    """A page with these line images, one below the other."""
    lines = [Image.open(image).convert("L") for image in images]
    page = Image.new("L", (max(line.width for line in lines) + 200, 50 * len(lines) + 200), 255)
    for row, line in enumerate(lines):
        page.paste(ImageOps.autocontrast(line, (1, 50)), (100, 100 + 50 * row))
    return page


def stored_corpus(path, *folders, **overrides):
    """Load folders into the file `path`, and return it. Write `data__split_by` for a dotted key."""
    values = {key.replace("__", "."): value for key, value in overrides.items()}
    load.run(Job(load_settings(overrides={"ground_truth": list(folders), **values}), "test"), path)
    return path
