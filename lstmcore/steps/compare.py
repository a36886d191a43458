"""Compare the runs of a plan in one table, and publish the best of them."""

from pathlib import Path

from lstmcore.evaluation.comparison import Run, compare_runs
from lstmcore.evaluation.documents import read_document
from lstmcore.steps import layout
from lstmcore.steps.publishing import deliver
from lstmcore.workflow.jobs import read_plan


def run(*, key: str, plan: Path, output: Path) -> None:
    planned = read_plan(plan)
    runs = [
        Run(name, planned.destination(name) / layout.METRICS, entry.varied, entry.fold)
        for name, entry in planned.runs.items()
    ]
    tables = {name: output.with_name(name) for name in (layout.COMPARISON, layout.COMPARISON_JSON)}
    best = compare_runs(runs, *tables.values()).name
    source = planned.destination(best)
    record = read_document(source / layout.RECORD)
    names = [*record["files"], layout.fast_model(planned.model).name]
    files = {name: source / name for name in names} | tables
    deliver(files, planned.folder, record | {"key": key, "best_run": best}, output)
