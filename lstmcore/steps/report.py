"""Write the report, and the table of probably wrong transcriptions."""

from lstmcore.report.page import write_report
from lstmcore.steps import Input, Job, Output


def run(job: Job, evaluation: Input, report: Output, suspects: Output) -> None:
    write_report(evaluation, report, suspects)
