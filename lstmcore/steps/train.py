"""Train one stage, continuing from its rolling checkpoint if there is one."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.steps.lines import open_corpus
from lstmcore.steps.locking import state_folder
from lstmcore.training.stage import train_stage


def run(
    *,
    settings: Settings,
    key: str,
    cores: int,
    stage: int,
    corpus: Path,
    previous: Path,
    minibatches: Path,
    output: Path,
    checkpoints: Path,
    fold: int | None = None,
) -> None:
    with state_folder(output) as state, open_corpus(corpus, settings, fold) as lines:
        train_stage(
            stage, lines, previous, minibatches, settings, output, key, state, checkpoints, cores
        )
