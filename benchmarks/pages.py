"""From page scans with plain text to a model."""

import json
import re
import resource
import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.choices import chosen, data
from benchmarks.common import LSTMCORE, TRAIN, new_folder, run, sets, table, train
from benchmarks.scoring import pages_in, score_pages
from lstmcore.corpus.store import Corpus
from lstmcore.rendering.fonts import bundled_font, draw_text
from lstmcore.runfolder.layout import CORPUS
from lstmcore.tessformat.installed import find_model

START_MODELS = (("page", "frk"), ("alto", "fra"))
FORMS = ("line breaks", "flowing", "one file")
LINES_PER_SMALL_PAGE = 12


def pages() -> None:
    """Fine-tunes on plain page texts and on drawn outlines (20 minutes)."""
    table(
        "Pages, Trained on, Lines recovered, Exactly right, Page CER, Against outlines, "
        "`evaluate --pages`",
        (row for name, start in chosen(START_MODELS) for row in _rows(name, start)),
    )


def _rows(name: str, start: str) -> Iterator[list[object]]:
    outlined, held_out = new_folder(), new_folder()
    for number, layout in enumerate(sorted(data(name).rglob("*.xml")), 1):
        for file in (layout, layout.with_suffix(".jpg")):
            shutil.copyfile(file, (outlined if number % 3 else held_out) / file.name)

    def scores(model: Path, against: float | None = None) -> tuple[float, list[str]]:
        cer = score_pages(model, held_out)
        ours = run(*LSTMCORE, "evaluate", model, held_out, "--pages", "--psm", 3, "--json").output
        ratio = f"{cer / against:.2f}" if against else ""
        return cer, [f"{cer:.2f}", ratio, f"{json.loads(ours)['cer']:.2f}"]

    yield [f"`{name}`", f"nothing (`{start}`)", "", "", *scores(find_model(start))[1]]
    drawn, cells = scores(train(outlined, "--start-model", start).model())
    yield ["", "outlines", "", "", *cells]
    truths = Counter(line for lines in pages_in(outlined).values() for line in lines)
    for form in FORMS:
        trained = train(_with_plain_text(outlined, form), "--start-model", start)
        with Corpus(trained.folder / CORPUS) as corpus:
            kept, right = len(corpus), (Counter(corpus.texts) & truths).total()
        shares = _share(kept, truths.total()), _share(right, kept)
        yield ["", form, *shares, *scores(trained.model(), drawn)[1]]


def _with_plain_text(outlined: Path, form: str) -> Path:
    """Copy the scans to a folder with what most people have: a plain text, such as an e-text."""
    folder = new_folder()
    for image, lines in pages_in(outlined).items():
        text = "\n".join(lines)
        if form != "line breaks":
            text = re.sub(r"(?<=\w)[-⸗¬]\n", "", text).replace("\n", " ")
        shutil.copyfile(image, folder / image.name)
        name = "book" if form == "one file" else image.stem
        with (folder / f"{name}.txt").open("a", encoding="utf-8") as file:
            file.write(f"{text}\n")
    return folder


def many_pages() -> None:
    """Finding and aligning the lines of 30 and 300 small pages with one text (1 minute)."""
    truths = sorted(data(TRAIN).glob("*.gt.txt"))
    text = " ".join(file.read_text("utf-8").strip() for file in truths)
    # The text's own hyphens are from other line ends.
    lines = textwrap.wrap(text.replace("- ", ""), 40, break_on_hyphens=False)

    def rows(count: int) -> Iterator[list[object]]:
        folder, work = new_folder(), new_folder() / "align"
        (folder / "book.txt").write_text(" ".join(lines[: count * LINES_PER_SMALL_PAGE]), "utf-8")
        for number in range(count):
            first = number * LINES_PER_SMALL_PAGE
            _draw(lines[first : first + LINES_PER_SMALL_PAGE]).save(folder / f"{number}.png")
        yield [count, *_align(folder, work)]
        _draw(lines[: LINES_PER_SMALL_PAGE - 1]).save(folder / "0.png")
        yield [f"{count}, after one has changed", *_align(folder, work)]

    list(rows(1))  # This compiles the kernels.
    table(
        "Pages, Lines with text, Seconds, CPU seconds, Peak MB",
        (row for count in (30, 300) for row in rows(count)),
    )


def _align(folder: Path, work: Path) -> list[object]:
    """Run the workflow's step. Its CPU time includes Tesseract's."""
    outputs = "--lines", work / "lines.json", "--unaligned", work / "unaligned"
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = run(
        *LSTMCORE, "steps", "align", *outputs, *sets(f"ground_truth={folder}", "start_model=frk")
    )
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    found = json.loads((work / "lines.json").read_text("utf-8"))["pages"]
    texts = [line[2] for _, lines, _ in found for line in lines]
    share = _share(sum(map(bool, texts)), len(texts))
    return [share, f"{done.seconds:.1f}", f"{seconds:.1f}", f"{done.megabytes:.0f}"]


def _draw(lines: list[str]) -> Image.Image:
    page = Image.new("L", (760, 120 + 40 * LINES_PER_SMALL_PAGE))
    for row, line in enumerate(lines):
        page.paste(draw_text(line, bundled_font(), 26), (60, 60 + 40 * row))
    return ImageOps.invert(page)


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})"
