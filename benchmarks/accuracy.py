"""Whole `lstmcore train` commands, scored in stock Tesseract on lines that they never saw."""

import csv
import random
import shutil

from benchmarks.choices import CHOICES, chosen, data, seeds
from benchmarks.common import TEST, TRAIN, compile_kernels, new_folder, sets, table, train
from benchmarks.peer_lstmtraining import fastest_peer, fastest_threads, train_peer
from benchmarks.scoring import score
from lstmcore.files import available_cores

PEER_LINES_TO_BEST = 40_000  # lstmtraining's CER on the test lines is lowest here.
MOST_PEER_THREADS = 4  # lstmtraining asks for no more.


def defaults() -> None:
    """Fraktur with all defaults, on three seeds (8 minutes)."""

    def row(seed: int) -> list[object]:
        test = data(TEST)
        done = train(data(TRAIN), "--seed", seed, "--test-data", test)
        rates = score(done.model(), test), score(done.model(), test, psm=7)
        rates += score(done.model("_fast"), test), done.metrics["test"]["cer"]
        return [
            seed,
            *(f"{x:.3f}" for x in rates),
            *(f"{x:.0f}" for x in (done.seconds, done.lines_per_second, done.megabytes)),
        ]

    header = "Seed, CER psm 13, CER psm 7, CER 8-bit, CER as reported, Seconds, Lines/s, Peak MB"
    table(header, map(row, seeds()))


def time_to_accuracy() -> None:
    """`--quick` on Fraktur, against lstmtraining's calculated time to its best (90 seconds)."""
    compile_kernels("--quick")
    theirs = None if CHOICES.no_peers else PEER_LINES_TO_BEST / fastest_peer(_cores())

    def row(seed: int) -> list[object]:
        done = train(data(TRAIN), "--seed", seed, "--quick")
        times = done.seconds, done.seconds - done.metrics["training_seconds"]
        peer = (f"{theirs:.1f}", f"{theirs / done.seconds:.0f}x") if theirs else ("", "")
        return [seed, f"{score(done.model(), data(TEST)):.3f}", *(f"{x:.1f}" for x in times), *peer]

    header = "Seed, CER, Seconds, Of which not training, lstmtraining seconds, Ratio"
    table(header, map(row, seeds()))


def lstmtraining_best() -> None:
    """lstmtraining on Fraktur until it is at its best (25 minutes)."""
    threads = fastest_threads(_cores())
    done = train_peer(data(TRAIN), PEER_LINES_TO_BEST, threads=threads)
    cer = score(done.model, data(TEST))
    table(
        "Lines seen, Threads, CER, Seconds of training",
        [(PEER_LINES_TO_BEST, threads, f"{cer:.3f}", f"{done.seconds:.0f}")],
    )


def _cores() -> int:
    return min(CHOICES.cores or available_cores(), MOST_PEER_THREADS)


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
        done = train(data(TRAIN), "--epochs", epochs, *sets(*rounds, *stages, *same))
        cer = score(done.model(), data(TEST))
        return [count, method, done.metrics["lines_trained"], f"{cer:.3f}"]

    cases = [
        (1, "average"),
        *((n, method) for n in (2, 4) for method in ("average", "block_momentum")),
    ]
    table("Workers, Merge, Lines in all, CER", (row(*case) for case in chosen(cases)))


def suspects() -> None:
    """Twenty pairs of swapped transcriptions among the fifty most suspect lines (80 seconds)."""
    folder = new_folder() / "lines"
    shutil.copytree(data(TRAIN), folder, copy_function=shutil.copyfile)
    swapped = random.Random(0).sample(sorted(folder.glob("*.gt.txt")), 40)
    for one, other in zip(swapped[::2], swapped[1::2], strict=True):
        texts = one.read_bytes(), other.read_bytes()
        one.write_bytes(texts[1])
        other.write_bytes(texts[0])
    with (train(folder, "--epochs", 3).folder / "suspects.tsv").open(encoding="utf-8") as listing:
        first = ["\t".join(row) for row in csv.reader(listing, delimiter="\t")][1:51]
    found = sum(any(path.name in row for row in first) for path in swapped)
    table("Swapped lines, Among the 50 most suspect", [(len(swapped), found)])
