"""Write the float model, and beside it the 8-bit one, for stock Tesseract."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.evaluation.delivery import export
from lstmcore.steps.layout import fast_model
from lstmcore.steps.lines import open_corpus


def run(
    *,
    settings: Settings,
    cores: int,
    corpus: Path,
    start: Path,
    best: Path,
    output: Path,
    decisions: Path,
    fold: int | None = None,
) -> None:
    with open_corpus(corpus, settings, fold) as lines:
        export(lines, start, best, settings, output, fast_model(output), decisions, cores)
