"""Wall time of each way in, start-up included, on small and large inputs."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.accuracy import TEST, TRAIN, subset
from benchmarks.common import (
    CHECKOUT,
    DATA,
    FRM,
    LSTMCORE,
    compile_kernels,
    new_folder,
    run,
    sets,
    table,
    train,
)
from lstmcore.config.network import DEFAULT_SPEC
from lstmcore.tessformat.installed import find_model

API = "import lstmcore, sys; lstmcore.recognize(sys.argv[1], sys.argv[2:])"


def recognition() -> None:
    """427 lines on one core, beside `tesseract --psm 13`, both with dictionaries (40 seconds)."""
    images, listing = sorted(TEST.glob("*.png")), new_folder() / "list"
    listing.write_text("".join(f"{image}\n" for image in images))

    def row(label: str, model: Path) -> list[object]:
        run(*LSTMCORE, "recognize", model, images[0])
        ours = run(*LSTMCORE, "recognize", model, *images, "--cores", 1)
        theirs = run(
            "tesseract", listing, "-", "--psm", 13, "--tessdata-dir", model.parent, "-l", model.stem
        )
        pairs = zip(ours.output.splitlines(), theirs.output.split("\f"), strict=True)
        same = sum(one.split() == other.split() for one, other in pairs)
        times = (
            f"{ours.seconds:.1f}",
            f"{theirs.seconds:.1f}",
            f"{theirs.seconds / ours.seconds:.1f}x",
        )
        return [label, *times, f"{same} of {len(images)}"]

    cases = ("float `frm`", FRM), ("8-bit `frk`", find_model("frk"))
    table(
        "Model, lstmcore seconds, tesseract seconds, Ratio, Equal lines", (row(*c) for c in cases)
    )


def commands() -> None:
    """Every command on all cores (4 minutes)."""
    frk, work = find_model("frk"), new_folder()
    images = sorted(TRAIN.glob("*.png"))
    many = (images * 2)[:5000]
    sample = CHECKOUT / "data" / "sample.txt"
    long = (
        "render",
        "--pattern",
        "#### " * 79 + "####",
        "--lines",
        100,
        *sets("render.max_characters=400"),
    )
    rows = (
        f"{image}\t{image.with_suffix('').with_suffix('.gt.txt').read_text().strip()}\n"
        for image in images
    )
    (work / "lines.tsv").write_text("".join(rows))
    tiny = "train", subset(20), "--name", "tiny", "--output", work, "--epochs", 1
    cases = {
        "`--help`": ("--help",),
        "`recognize`, 1 image, float": ("recognize", FRM, images[0]),
        "`recognize`, 1 image, 8-bit": ("recognize", frk, images[0]),
        "`recognize`, 5,000 images, float": ("recognize", FRM, *many),
        "`recognize`, 5,000 images, 8-bit": ("recognize", frk, *many),
        "`recognize`, 5,000 images, 8-bit, `--no-dict`": ("recognize", frk, *many, "--no-dict"),
        "`evaluate`, 427 lines": ("evaluate", frk, TEST),
        "`evaluate --report`, 427 lines": ("evaluate", frk, TEST, "--report", work / "report.html"),
        "`check`, 3,915 pairs of files": ("check", TRAIN),
        "`check`, those 3,915 images as arguments": ("check", *images),
        "`check`, a table of 3,915 lines": ("check", work / "lines.tsv"),
        "`check`, 9 PAGE files": ("check", DATA / "page"),
        "`check`, 5 ALTO files": ("check", DATA / "alto"),
        "`check`, 2 `.lstmf` files": ("check", DATA / "lstmf"),
        "`render`, 1,000 lines": ("render", sample, "--lines", 1000, "--output", work / "text"),
        "`render`, 100 lines of 400 characters": (*long, "--output", work / "long"),
        "`evaluate`, those 100 long lines": ("evaluate", frk, work / "long"),
        "`inspect`": ("inspect", frk),
        "`plan`": ("plan", DEFAULT_SPEC),
        "`train`, 20 lines, 1 epoch: the workflow's own cost": tiny,
        "`train`, nothing to do": tiny,
    }
    run(*LSTMCORE, "recognize", frk, images[0])  # Compile what is not cached yet.
    compile_kernels()

    def timed() -> Iterator[list[object]]:
        for label, arguments in cases.items():
            done = run(*LSTMCORE, *arguments)
            yield [label, f"{done.seconds:.2f}"]
        done = run(sys.executable, "-c", API, frk, images[0])
        yield ["Python API, 1 image, 8-bit", f"{done.seconds:.2f}"]

    table("Command, Seconds", timed())


def large_alphabet() -> None:
    """One epoch of 1,000 lines with 4,000 characters, the whole command (20 seconds)."""
    rng, path = random.Random(0), new_folder() / "han.tsv"
    han = [chr(0x4E00 + number) for number in range(4000)]  # Real lines, but only the time matters.
    images = [image for image in sorted(TRAIN.glob("*.png")) if image.stat().st_size > 3000][:1000]
    path.write_text(
        "".join(f"{image}\t{''.join(rng.choices(han, k=30))}\n" for image in images), "utf-8"
    )
    compile_kernels()
    done = train(path, "--epochs", 1)
    times = done.seconds, done.metrics["training_seconds"]
    table("Seconds, Of which training", [[f"{each:.1f}" for each in times]])


def adapters() -> None:
    """The commands that tesstrain issues, ours and Tesseract's, on two cores (4 minutes)."""
    work, folder = new_folder(), subset(200)
    listing = _lstmf_list(folder, work)
    run("combine_tessdata", "-u", FRM, work / "old")
    starts = {
        "training from scratch": ("--net_spec", DEFAULT_SPEC, "--learning_rate", 0.002),
        "training from `frm`": ("--continue_from", work / "old.lstm", "--old_traineddata", FRM),
    }
    starter = _starter(folder, work)

    def per_line(program: tuple[str, ...], start: tuple[object, ...], lines: int) -> float:
        arguments = "--traineddata", starter, "--train_listfile", listing, "--max_iterations", lines
        return (
            run(*program, *arguments, *start, "--model_output", new_folder() / "out").seconds
            / lines
        )

    def row(label: str, ours: float, theirs: float) -> list[object]:
        return [label, f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{theirs / ours:.1f}x"]

    def rows() -> Iterator[list[object]]:
        for label, start in starts.items():
            ours = per_line((*LSTMCORE, "lstmtraining"), start, 3000)
            yield row(label, ours, per_line(("lstmtraining",), start, 200))
        scoring = "lstmeval", "--model", FRM, "--eval_listfile", listing
        yield row("evaluation", run(*LSTMCORE, *scoring).seconds / 200, run(*scoring).seconds / 200)

    table("Command, lstmcore ms per line, Tesseract ms per line, Ratio", rows())


def _lstmf_list(folder: Path, work: Path) -> Path:
    for image in folder.glob("*.png"):
        stem = image.name.split(".")[0]
        text = (folder / f"{stem}.gt.txt").read_text("utf-8").strip()
        with Image.open(image) as opened:
            box = f"0 0 {opened.width} {opened.height} 0"
        (folder / f"{stem}.box").write_text(f"WordStr {box} #{text}\n\t {box}\n", "utf-8")
        run("tesseract", image, work / stem, "--psm", 13, "lstm.train")
    (work / "list").write_text("".join(f"{path}\n" for path in sorted(work.glob("*.lstmf"))))
    return work / "list"


def _starter(folder: Path, work: Path) -> Path:
    """Write a model whose alphabet covers the lines; Tesseract takes any model as a starter."""
    run(*LSTMCORE, "train", folder, "--name", "starter", "--output", work, "--epochs", 0.1)
    return work / "starter" / "starter.traineddata"
