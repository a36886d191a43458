"""Group the training lines into minibatches."""

from pathlib import Path

from lstmcore.batching.plan import load_plan
from lstmcore.config.settings import Settings
from lstmcore.evaluation.documents import write_document
from lstmcore.steps.lines import open_corpus
from lstmcore.training.merge import merge


def run(
    *,
    settings: Settings,
    key: str,
    corpus: Path,
    start: Path,
    output: Path,
    fold: int | None = None,
) -> None:
    with open_corpus(corpus, settings, fold) as lines:
        merge(lines, start, settings, output, key)
    # From this, the training jobs ask a scheduler for their time.
    write_document(output.with_suffix(".json"), {"lines_to_train": len(load_plan(output).lines)})
