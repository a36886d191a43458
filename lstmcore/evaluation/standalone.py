"""The report of `lstmcore evaluate`: one model on some lines, with no training behind it."""

from collections.abc import Sequence
from pathlib import Path

from lstmcore.corpus.faults import Fault
from lstmcore.evaluation.documents import Document
from lstmcore.evaluation.findings import error_findings, fault_findings
from lstmcore.evaluation.lines import Lines
from lstmcore.evaluation.provenance import versions
from lstmcore.evaluation.report import write_page
from lstmcore.evaluation.summary import usage_command
from lstmcore.text.normalise import clean

WORST_LINES = 50


def write_model_report(
    output: Path,
    model_path: Path,
    lines: Lines,
    texts: Sequence[str],
    scores: Document,
    faults: Sequence[Fault],
    vertical: bool = False,
) -> None:
    """Write the report for the readings `texts` of some lines."""
    texts = [clean(text) for text in texts]
    metrics = {
        "name": model_path.stem,
        "notes": [],
        "usage": usage_command(model_path, vertical),
        "versions": versions(),
    }
    parts = {"lines": scores | {"models": {model_path.name: scores}}}
    write_page(
        output, metrics, parts, error_findings(lines, texts, WORST_LINES) | fault_findings(faults)
    )
