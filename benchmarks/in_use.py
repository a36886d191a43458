"""Whether delivered models hold up in use. Each part trains with defaults and asks Tesseract."""

import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.choices import chosen, data, seeds
from benchmarks.common import (
    CHECKOUT,
    FEW,
    FRM,
    LSTMCORE,
    TEST,
    TRAIN,
    Trained,
    new_folder,
    run,
    sets,
    table,
    train,
)
from benchmarks.displays import write_display_lines
from benchmarks.scoring import readings, score, score_pages
from lstmcore.rendering.fonts import bundled_font
from lstmcore.tessformat.installed import find_model

SAMPLES = Path(__file__).with_name("in_use_samples.zip")
"""Lines and texts that were made for this project: capitals, light digits, Arabic numbers."""
FILES = ("", "_fast")
ENGLISH_LINES = 300


def pages() -> None:
    """Black-and-white training lines, read on colour pages and on their thresholded copies."""
    done, copies = train(data(TRAIN), "--epochs", 3), new_folder()
    for layout in data("page").rglob("*.xml"):
        shutil.copyfile(layout, copies / layout.name)
        _thresholded(layout.with_suffix(".jpg")).save(copies / f"{layout.stem}.png")
    models = {
        "three epochs": done.model(),
        "its 8-bit file": done.model("_fast"),
        "stock `frk`": find_model("frk"),
    }

    def row(name: str, model: Path) -> list[str]:
        rates = [score_pages(model, each) for each in (data("page"), copies)]
        return [name, *(f"{rate:.2f}" for rate in (*rates, score(model, data(TEST))))]

    table(
        "Model, Colour pages, Thresholded pages, `fraktur/test`",
        map(row, models, models.values(), strict=True),
    )


def polarity() -> None:
    """Light digits on a dark ground, alone and with every second line turned round."""
    light = _sample("light-on-dark")
    folders = {
        "light": (light / "train", light / "test"),
        "mixed": (_half_turned(light / "train"), _half_turned(light / "test")),
    }

    def rows() -> Iterator[list[object]]:
        for name, (lines, test) in chosen(list(folders.items())):
            for seed in seeds():
                done = train(lines, "--epochs", 120, "--seed", seed)
                yield [name, seed, *_both_files(done, test)]

    table("Lines, Seed, CER float, CER 8-bit", rows())


def digits() -> None:
    """Both files on 400 rendered lines of five digits, scored on 1,000 others."""
    lines, test = (
        _rendered("--pattern", "#{5}", "--lines", count, "--seed", seed)
        for seed, count in enumerate((400, 1000))
    )
    table("Lines, CER float, CER 8-bit", [["rendered digits", *_both_files(train(lines), test)]])


def arabic_digits() -> None:
    """Arabic-Indic digits apart from letters, joined to them and in ranges."""
    texts = _sample("arabic-digits")
    done = train(_rendered(texts / "train.txt", "--degradation", 0.5), "--epochs", 4)

    sources: dict[str, list[object]]
    sources = {name: [texts / f"{name}.txt"] for name in ("apart", "joined", "range")}
    # Fifty lines are too few to compare the two files.
    sources["all, drawn anew"] = [*chain(*sources.values()), "--lines=900", "--seed=1"]

    def row(name: str) -> list[object]:
        test = _rendered(*sources[name], "--degradation", 0.5)
        lines = readings(done.model(), test)
        right = sum(truth == text for truth, text in lines)
        return [name, f"{right} of {len(lines)}", *_both_files(done, test)]

    table("Digits, Lines right, CER float, CER 8-bit", map(row, sources))


def forgetting() -> None:
    """`eng` after sixty narrow lines, on English prose in Computer Modern, which no run uses."""
    fonts = [bundled_font(name) for name in ("cmr10", "cmss10", "cmb10")]
    english = _rendered(_prose(), "--font", *fonts, "--lines", ENGLISH_LINES, "--degradation", 0.5)
    capitals = _sample("capitals/train"), _sample("capitals/test")
    display = write_display_lines(new_folder(), 60, 0), write_display_lines(new_folder(), 200, 1)
    trained = sets("export.keep_start_if_better=false")
    cases = {
        "capitals": (*capitals, []),
        "capitals, trained weights forced": (*capitals, trained),
        "display": (*display, []),
        "display, `finetune.rehearsal=0`": (*display, sets("finetune.rehearsal=0")),
    }

    def rows() -> Iterator[list[str]]:
        stock = find_model("eng")
        yield ["none", "start", "", f"{score(stock, english):.2f}", ""]
        for name, (lines, test, options) in chosen(list(cases.items())):
            done = train(lines, "--start-model", "eng", *options)
            own = f"{score(stock, test):.2f} to {score(done.model(), test):.2f}"
            yield [name, done.metrics["delivery"]["weights"], own, *_both_files(done, english)]

    table("Lines, Weights, CER on their like, English float, English 8-bit", rows())


def fine_tunes() -> None:
    """Both files after fine-tuning on real print."""
    cases = (FEW, FRM, TEST), (FEW, "frk", TEST), ("arabic/train", "ara", "arabic/test")

    def row(lines: str, start: str, test: str) -> list[str]:
        model = data(FRM) if start == FRM else find_model(start)
        done, before = train(data(lines), "--start-model", model), score(model, data(test))
        return [f"`{lines}`", f"`{model.stem}`", f"{before:.2f}", *_both_files(done, data(test))]

    header = "Lines, Start model, CER before, CER float, CER 8-bit"
    table(header, (row(*case) for case in chosen(cases)))


def _sample(name: str) -> Path:
    shutil.unpack_archive(SAMPLES, folder := new_folder())
    return folder / name


def _both_files(done: Trained, test: Path) -> list[str]:
    return [f"{score(done.model(suffix), test):.2f}" for suffix in FILES]


def _rendered(*arguments: object) -> Path:
    folder = new_folder()
    run(*LSTMCORE, "render", *arguments, "--output", folder)
    return folder


def _prose() -> Path:
    """Take the project's licence. The Computer Modern files have only its plainest characters."""
    words = (CHECKOUT / "LICENSE").read_text("utf-8").split()
    path = new_folder() / "prose.txt"
    path.write_text(" ".join(word for word in words if word.rstrip(",.;:").isalnum()))
    return path


def _half_turned(source: Path) -> Path:
    folder = new_folder()
    for number, path in enumerate(sorted(source.glob("*.png"))):
        image = Image.open(path).convert("L")
        (ImageOps.invert(image) if number % 2 else image).save(folder / path.name)
        shutil.copyfile(path.with_suffix(".gt.txt"), folder / f"{path.stem}.gt.txt")
    return folder


def _thresholded(path: Path) -> Image.Image:
    """Cut at Otsu's level."""
    grey = np.asarray(Image.open(path).convert("L"))
    counts = np.bincount(grey.ravel(), minlength=256).astype(float)
    below, sums = counts.cumsum(), (counts * np.arange(256)).cumsum()
    spread = (grey.mean() * below - sums) ** 2 / np.maximum(below * (grey.size - below), 1)
    return Image.fromarray(grey > spread.argmax())
