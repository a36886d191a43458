"""The report of `lstmcore evaluate`: one model on some lines, with no training behind it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from lstmcore.corpus.faults import Fault
from lstmcore.evaluation.findings import error_findings, fault_findings
from lstmcore.evaluation.lines import Lines
from lstmcore.evaluation.provenance import versions
from lstmcore.evaluation.report import write_page
from lstmcore.evaluation.scores import score
from lstmcore.evaluation.summary import usage_command
from lstmcore.text.normalise import clean

WORST_LINES = 50


def write_model_report(
    output: Path,
    model_path: Path,
    names: Sequence[str],
    truths: Sequence[str],
    texts: Sequence[str],
    image: Callable[[int], np.ndarray],
    faults: Sequence[Fault] = (),
    seed: int = 0,
) -> None:
    """Write the report for the readings `texts`. `image(i)` is called only for lines shown."""
    lines = Lines(names, truths, [partial(image, position) for position in range(len(names))])
    texts = [clean(text) for text in texts]
    scores = score(truths, texts, seed)
    metrics = {
        "name": model_path.stem,
        "notes": [],
        "usage": usage_command(model_path),
        "versions": versions(),
    }
    parts = {"lines": scores | {"models": {model_path.name: scores}}}
    write_page(
        output, metrics, parts, error_findings(lines, texts, WORST_LINES) | fault_findings(faults)
    )
