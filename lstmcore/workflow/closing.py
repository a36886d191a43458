"""The end of a run: pruning, and the lines that give its result."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from lstmcore.evaluation.summary import closing_lines
from lstmcore.steps import layout
from lstmcore.steps.identity import DIGEST_LENGTH
from lstmcore.steps.locking import STATE_SUFFIX
from lstmcore.workflow.jobs import ONLY_RUN, Plan

KEPT_SNAKEMAKE_LOGS = 10
# Only names with a key are ours: the user may keep files of their own in the folder.
KEY = "[0-9a-f]" * DIGEST_LENGTH


def print_result(plan: Plan) -> None:
    lines = closing_lines(plan.folder / layout.METRICS)
    lines += [f"Model: {plan.model}", f"Report: {plan.folder / layout.REPORT}"]
    if ONLY_RUN not in plan.runs:
        lines.append(f"Comparison: {plan.folder / layout.COMPARISON}")
    # Neither a closed stdout, as `head` leaves it, nor a path that is not UTF-8 may fail a run.
    if sys.stdout is None:
        return
    with suppress(OSError), open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        stdout.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


def prune(plan: Plan) -> None:
    """Remove what no later start can use. Delivered models are never among it."""
    rounds_before_the_last = {
        Path(job.inputs["previous"][0]).parent.name
        for job in plan.jobs.values()
        if job.step == "merge_round" and job.inputs["previous"][0].startswith("merge_round")
    }
    current = {job.folder for job in plan.jobs.values()}
    needed = {job.folder for job in plan.jobs.values() if job.step != "train_worker"}
    needed -= rounds_before_the_last
    settings = {plan.settings_file(run) for run in (ONLY_RUN, *plan.runs)}
    kept = {Path(file).parent for file in plan.kept_files}
    logs = sorted(plan.folder.glob(".snakemake/log/*"))
    old = [
        *(path for path in plan.work.glob(f"*-{KEY}") if path.name not in needed),
        *(path for path in plan.work.glob(f"settings/{KEY}.*") if path not in settings),
        *(path for path in plan.work.glob(f"{layout.KEPT}/{KEY}") if path not in kept),
        *(
            path
            for path in plan.folder.glob(f"{layout.LOGS}/*-{KEY}.log")
            if path.stem not in current
        ),
        *plan.work.glob(f"*-{KEY}/*{STATE_SUFFIX}"),
        *plan.folder.rglob(".*.[0-9]*.tmp"),
        *logs[:-KEPT_SNAKEMAKE_LOGS],
    ]
    if ONLY_RUN in plan.runs:
        old += [plan.folder / layout.COMPARISON, plan.folder / layout.COMPARISON_JSON]
    for path in old:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
