"""Merge the workers of one round into one model."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.steps.lines import open_corpus
from lstmcore.steps.locking import discard_state
from lstmcore.training.rounds import merge_round


def run(
    *,
    settings: Settings,
    key: str,
    cores: int,
    round_index: int,
    corpus: Path,
    previous: Path,
    minibatches: Path,
    workers: list[Path],
    output: Path,
    checkpoints: Path,
    fold: int | None = None,
) -> None:
    with open_corpus(corpus, settings, fold) as lines:
        merge_round(
            round_index,
            lines,
            previous,
            workers,
            minibatches,
            settings,
            output,
            key,
            checkpoints,
            cores,
        )
    for worker in workers:
        discard_state(worker)
