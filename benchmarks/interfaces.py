"""Wall time of each way in, start-up included, on small and large inputs."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.choices import data
from benchmarks.common import (
    CHECKOUT,
    FRM,
    LSTMCORE,
    TEST,
    TRAIN,
    compile_kernels,
    new_folder,
    run,
    sets,
    subset,
    table,
    train,
)
from benchmarks.peer_lstmtraining import TESSTRAIN_RATE, lstmf_list
from benchmarks.scoring import lines_in
from lstmcore.config.network import DEFAULT_SPEC
from lstmcore.tessformat.installed import find_model

API = "import lstmcore, sys; lstmcore.recognize(sys.argv[1], sys.argv[2:])"


def recognition() -> None:
    """427 lines on one core, beside `tesseract --psm 13`, both with dictionaries (40 seconds)."""
    images, listing = sorted(data(TEST).glob("*.png")), new_folder() / "list"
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

    cases = ("float `frm`", data(FRM)), ("8-bit `frk`", find_model("frk"))
    table(
        "Model, lstmcore seconds, tesseract seconds, Ratio, Equal lines", (row(*c) for c in cases)
    )


def commands() -> None:
    """Every command on all cores (4 minutes)."""
    frk, frm, work = find_model("frk"), data(FRM), new_folder()
    images, test = sorted(data(TRAIN).glob("*.png")), data(TEST)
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
    rows = (f"{image}\t{text}\n" for image, text in lines_in(data(TRAIN)).items())
    (work / "lines.tsv").write_text("".join(rows), "utf-8")
    tiny = "train", subset(20), "--name", "tiny", "--output", work, "--epochs", 1
    cases = {
        "`--help`": ("--help",),
        "`recognize`, 1 image, float": ("recognize", frm, images[0]),
        "`recognize`, 1 image, 8-bit": ("recognize", frk, images[0]),
        "`recognize`, 5,000 images, float": ("recognize", frm, *many),
        "`recognize`, 5,000 images, 8-bit": ("recognize", frk, *many),
        "`recognize`, 5,000 images, 8-bit, `--no-dict`": ("recognize", frk, *many, "--no-dict"),
        "`evaluate`, 427 lines": ("evaluate", frk, test),
        "`evaluate --report`, 427 lines": ("evaluate", frk, test, "--report", work / "report.html"),
        "`check`, 3,915 pairs of files": ("check", data(TRAIN)),
        "`check`, those 3,915 images as arguments": ("check", *images),
        "`check`, a table of 3,915 lines": ("check", work / "lines.tsv"),
        "`check`, 9 PAGE files": ("check", data("page")),
        "`check`, 5 ALTO files": ("check", data("alto")),
        "`check`, 2 `.lstmf` files": ("check", data("lstmf")),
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
    images = [image for image in lines_in(data(TRAIN)) if image.stat().st_size > 3000][:1000]
    path.write_text(
        "".join(f"{image}\t{''.join(rng.choices(han, k=30))}\n" for image in images), "utf-8"
    )
    compile_kernels()
    done = train(path, "--epochs", 1)
    times = done.seconds, done.metrics["training_seconds"]
    table("Seconds, Of which training", [[f"{each:.1f}" for each in times]])


def adapters() -> None:
    """The commands that tesstrain issues, ours and Tesseract's, on two cores (4 minutes)."""
    work, folder, frm = new_folder(), subset(200), data(FRM)
    listing = lstmf_list(lines_in(folder))
    run("combine_tessdata", "-u", frm, work / "old")
    starts = {
        "training from scratch": ("--net_spec", DEFAULT_SPEC, "--learning_rate", TESSTRAIN_RATE),
        "training from `frm`": ("--continue_from", work / "old.lstm", "--old_traineddata", frm),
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
        scoring = "lstmeval", "--model", frm, "--eval_listfile", listing
        yield row("evaluation", run(*LSTMCORE, *scoring).seconds / 200, run(*scoring).seconds / 200)

    table("Command, lstmcore ms per line, Tesseract ms per line, Ratio", rows())


def _starter(folder: Path, work: Path) -> Path:
    """Write a model whose alphabet covers the lines; Tesseract takes any model as a starter."""
    run(*LSTMCORE, "train", folder, "--name", "starter", "--output", work, "--epochs", 0.1)
    return work / "starter" / "starter.traineddata"
