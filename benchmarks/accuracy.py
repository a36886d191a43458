"""Whole `lstmcore train` commands, scored in stock Tesseract on lines that they never saw."""

import csv
import random
import shutil
from pathlib import Path

from benchmarks.common import (
    DATA,
    FRAKTUR,
    FRM,
    compile_kernels,
    fastest_peer,
    new_folder,
    score,
    sets,
    table,
    train,
)

TRAIN, TEST = FRAKTUR / "train", FRAKTUR / "test"
SEEDS = (0, 1, 2)
PEER_LINES_TO_BEST = 40_000  # lstmtraining's CER on the test lines is lowest here: 0.77%.


def defaults() -> None:
    """Fraktur with all defaults, on three seeds (20 minutes)."""

    def row(seed: int) -> list[object]:
        done = train(TRAIN, "--seed", seed, "--test-data", TEST)
        metrics = done.metrics
        rates = score(done.model(), TEST), score(done.model(), TEST, "--psm", 7)
        rates += score(done.model("_fast"), TEST), metrics["test"]["cer"]
        return [
            seed,
            *(f"{x:.3f}" for x in rates),
            *(f"{x:.0f}" for x in (done.seconds, done.lines_per_second, done.megabytes)),
        ]

    header = "Seed, CER psm 13, CER psm 7, CER 8-bit, CER as reported, Seconds, Lines/s, Peak MB"
    table(header, map(row, SEEDS))


def time_to_accuracy() -> None:
    """`--quick` on Fraktur, against lstmtraining's time to its best (90 seconds)."""
    compile_kernels("--quick")
    theirs = PEER_LINES_TO_BEST / fastest_peer(2)

    def row(seed: int) -> list[object]:
        done = train(TRAIN, "--seed", seed, "--quick")
        times = done.seconds, done.seconds - done.metrics["training_seconds"], theirs
        ratio = f"{theirs / done.seconds:.0f}x"
        return [seed, f"{score(done.model(), TEST):.3f}", *(f"{x:.1f}" for x in times), ratio]

    table("Seed, CER, Seconds, Of which not training, lstmtraining seconds, Ratio", map(row, SEEDS))


def precision() -> None:
    """The same runs with products from int16 and from float32 (7 minutes)."""
    arabic = DATA / "arabic"
    cases = [
        *((f"Fraktur, 3 epochs, seed {n}", TEST, TRAIN, "--epochs", 3, "--seed", n) for n in SEEDS),
        ("`fraktur/few` from `frm`", TEST, FRAKTUR / "few", "--start-model", FRM),
        ("`arabic/train` from `ara`", arabic / "test", arabic / "train", "--start-model", "ara"),
    ]

    def row(label: str, test: Path, *arguments: object) -> list[object]:
        runs = (train(*arguments, *sets(f"train.precision={p}")) for p in ("int16", "float32"))
        return [label, *(f"{score(done.model(), test):.3f}" for done in runs)]

    table("Run, CER int16, CER float32", (row(*case) for case in cases))


def minibatches() -> None:
    """The run of `defaults` on seed 0, with smaller minibatches (14 minutes)."""

    def row(size: int) -> list[object]:
        done = train(TRAIN, *sets(f"merge.minibatch_size=1:{size}"))
        lines = done.metrics["lines_trained"]
        return [size, lines, f"{score(done.model(), TEST):.3f}"]

    table("Minibatch, Lines seen, CER", map(row, (16, 32)))


def workers() -> None:
    """One model over several jobs, at equal steps per worker (5 minutes)."""

    def row(count: int, method: str) -> list[object]:
        # Stage 0 is one job of 0.4 epochs. Each worker then trains 0.5 epochs, in 8 rounds.
        epochs = 0.4 + 0.5 * count
        rounds = f"distribute.workers={count}", f"distribute.method={method}", "distribute.rounds=8"
        stages = f"train.transition_share={0.4 / epochs}", "train.transition_error=0"
        same = (
            "train.dropout=0.05",
            "train.augmentation=0.25",
            f"train.decay_share={0.25 * count / epochs}",
        )
        done = train(TRAIN, "--epochs", epochs, *sets(*rounds, *stages, *same))
        return [count, method, done.metrics["lines_trained"], f"{score(done.model(), TEST):.3f}"]

    cases = [
        (1, "average"),
        *((n, method) for n in (2, 4) for method in ("average", "block_momentum")),
    ]
    table("Workers, Merge, Lines in all, CER", (row(*case) for case in cases))


def suspects() -> None:
    """Twenty pairs of swapped transcriptions among the fifty most suspect lines (80 seconds)."""
    folder = Path(shutil.copytree(TRAIN, new_folder() / "lines", copy_function=shutil.copyfile))
    swapped = random.Random(0).sample(sorted(folder.glob("*.gt.txt")), 40)
    for one, other in zip(swapped[::2], swapped[1::2], strict=True):
        texts = one.read_bytes(), other.read_bytes()
        one.write_bytes(texts[1])
        other.write_bytes(texts[0])
    with (train(folder, "--epochs", 3).folder / "suspects.tsv").open(encoding="utf-8") as listing:
        first = ["\t".join(row) for row in csv.reader(listing, delimiter="\t")][1:51]
    found = sum(any(path.name in row for row in first) for path in swapped)
    table("Swapped lines, Among the 50 most suspect", [(len(swapped), found)])


def subset(count: int) -> Path:
    """Copy evenly spaced training lines to a folder."""
    truths, folder = sorted(TRAIN.glob("*.gt.txt")), new_folder()
    for index in range(count):
        stem = truths[index * len(truths) // count].name.removesuffix("gt.txt")
        for path in TRAIN.glob(f"{stem}*"):
            shutil.copyfile(path, folder / path.name)
    return folder
