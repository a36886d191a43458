"""The report of `lstmcore evaluate`: one model on some lines, with no training behind it."""

from collections.abc import Sequence
from pathlib import Path

from lstmcore.corpus.faults import Fault
from lstmcore.evaluation.provenance import versions
from lstmcore.evaluation.scoring import Scored
from lstmcore.report.findings import error_findings, fault_findings
from lstmcore.report.page import write_page
from lstmcore.report.summary import usage_command

WORST_LINES = 50


def write_model_report(
    output: Path,
    model_path: Path,
    scored: Scored,
    faults: Sequence[Fault],
    vertical: bool = False,
) -> None:
    """Write the report for the readings of some lines."""
    lines, texts, scores = scored.lines, scored.texts, scored.scores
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
