"""Train one worker's share of one round."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.steps.lines import open_corpus
from lstmcore.steps.locking import state_folder
from lstmcore.training.rounds import train_worker


def run(
    *,
    settings: Settings,
    key: str,
    cores: int,
    round_index: int,
    worker: int,
    corpus: Path,
    previous: Path,
    minibatches: Path,
    output: Path,
    fold: int | None = None,
) -> None:
    with state_folder(output) as state, open_corpus(corpus, settings, fold) as lines:
        train_worker(
            round_index, worker, lines, previous, minibatches, settings, output, key, state, cores
        )
