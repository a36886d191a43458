"""Build the alphabet and the first weights, or adapt the start model."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.steps.lines import open_corpus
from lstmcore.training.initialise import initialise


def run(
    *, settings: Settings, key: str, corpus: Path, output: Path, fold: int | None = None
) -> None:
    with open_corpus(corpus, settings, fold) as lines:
        initialise(lines, settings, output, key)
