"""Prune old state and print the result. The outputs are copies, for rules that build on them."""

from lstmcore.files import write_atomically
from lstmcore.report.summary import print_closing_lines
from lstmcore.runfolder import layout
from lstmcore.runfolder.cleanup import prune
from lstmcore.steps import Input, Job, Output


def run(job: Job, receipt: Input, model: Output, report: Output) -> None:
    if "in_use" in job.facts:
        prune(job.destination, job.facts["in_use"])
    write_atomically(model, layout.model_file(job.destination, job.settings.name).read_bytes())
    write_atomically(report, (job.destination / layout.REPORT).read_bytes())
    print_closing_lines(job.destination, job.settings.name)
