"""Choose or average the best checkpoints on the validation lines, and prune the rest."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.steps.lines import open_corpus
from lstmcore.training.maintain import maintain


def run(
    *,
    settings: Settings,
    key: str,
    cores: int,
    corpus: Path,
    previous: Path,
    output: Path,
    checkpoints: Path,
    fold: int | None = None,
) -> None:
    with open_corpus(corpus, settings, fold) as lines:
        maintain(lines, previous, settings, output, key, checkpoints, cores)
