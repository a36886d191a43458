"""Write the report, and beside it the table of probably wrong transcriptions."""

from pathlib import Path

from lstmcore.evaluation.report import write_report
from lstmcore.steps.layout import SUSPECTS


def run(*, evaluation: Path, output: Path) -> None:
    write_report(evaluation, output, output.with_name(SUSPECTS))
