"""Prune old state and print the result. The outputs are copies, for rules that build on them."""

from pathlib import Path

from lstmcore.files import write_atomically
from lstmcore.steps.layout import REPORT
from lstmcore.workflow.closing import print_result, prune
from lstmcore.workflow.jobs import FINISHED_PLAN, read_plan


def run(*, plan: Path, model: Path, report: Path) -> None:
    planned = read_plan(plan)
    prune(planned)
    planned.write(planned.work / FINISHED_PLAN)
    write_atomically(model, planned.model.read_bytes())
    write_atomically(report, (planned.folder / REPORT).read_bytes())
    print_result(planned)
