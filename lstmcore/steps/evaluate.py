"""Score the exported models on the validation and test lines."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.evaluation.run import evaluate_run
from lstmcore.steps.layout import fast_model
from lstmcore.steps.lines import open_corpus


def run(
    *,
    settings: Settings,
    key: str,
    cores: int,
    corpus: Path,
    start: Path,
    best: Path,
    model: Path,
    decisions: Path,
    output: Path,
    metrics: Path,
    published: Path | None = None,
    tesseract: str | None = None,
    fold: int | None = None,
) -> None:
    with open_corpus(corpus, settings, fold) as lines:
        evaluate_run(
            lines,
            start,
            best,
            decisions,
            model,
            fast_model(model),
            settings,
            output,
            metrics,
            key,
            cores,
            published or model,
            tesseract,
        )
