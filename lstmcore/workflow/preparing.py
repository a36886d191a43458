"""Before Snakemake starts a job: take the lock, make the plan, and freeze it for the jobs."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from lstmcore.config.loading import changed_settings
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.documents import write_document
from lstmcore.steps import layout
from lstmcore.steps.locking import try_lock
from lstmcore.steps.publishing import is_delivered
from lstmcore.workflow.contents import SOURCES, Contents, with_absolute_paths
from lstmcore.workflow.jobs import CURRENT_PLAN, FINISHED_PLAN, ONLY_RUN, Plan, read_plan
from lstmcore.workflow.notice import announce
from lstmcore.workflow.own_files import plan_with_copies
from lstmcore.workflow.runs import expand_runs


class Preparation:
    """Checked settings with their runs. Making one writes nothing."""

    def __init__(self, settings: Settings) -> None:
        if not settings.ground_truth and not settings.render.wanted:
            raise LstmcoreError(
                "There are no lines to train on. Give a folder of line images with their .gt.txt "
                "files (the setting ground_truth), or text and fonts in the section `render`."
            )
        vertical = settings.data.for_model(settings.start_model).vertical
        self.settings = with_absolute_paths(changed_settings(settings, {"data.vertical": vertical}))
        self.runs = [
            replace(run, settings=with_absolute_paths(run.settings))
            for run in expand_runs(self.settings)
        ]
        _refuse_sources_among_results(self.settings)
        self.contents = Contents(self.settings.folder)
        for name in SOURCES:
            # Now, so that a mistyped path leaves no folder behind.
            self.contents.of_setting(name, [*map(str, getattr(self.settings, name))])

    def lock(self) -> BinaryIO:
        """Return a file that keeps other runs out of the folder while it is open."""
        lock = try_lock(self.settings.folder / layout.WORK / "lock")
        if lock is None:
            raise LstmcoreError(
                f"{self.settings.folder}: another run is using this folder. "
                "Wait for it to end, or choose another name."
            )
        return lock

    def plan(self) -> Plan:
        return plan_with_copies(self.settings, self.runs, self.contents)

    def freeze(self) -> Plan:
        """Write what the jobs read, so that editing a config cannot change a run under way."""
        plan = self.plan()
        _withdraw_stale_receipts(plan)
        announce(plan, earlier_plan(plan))
        if plan.pending():
            for run in (ONLY_RUN, *plan.runs):
                write_document(plan.settings_file(run), plan.settings_of(run))
        plan.write(plan.work / CURRENT_PLAN)
        self.contents.save()
        return plan


def earlier_plan(plan: Plan) -> Plan | None:
    """Return the plan that last finished in this folder, or else the one that last started."""
    for name in (FINISHED_PLAN, CURRENT_PLAN):
        with suppress(LstmcoreError):
            return read_plan(plan.work / name)
    return None


def _refuse_sources_among_results(settings: Settings) -> None:
    """The run would write among these lines, read its own results as lines, or prune them."""
    folder = Path(os.path.realpath(settings.folder))  # Path.resolve fails on a loop of links.
    for source in (source for name in SOURCES for source in getattr(settings, name)):
        real = Path(os.path.realpath(source))
        if real == folder or real.is_relative_to(folder / layout.WORK):
            raise LstmcoreError(
                f"{source}: the run would write its own files among these lines. "
                "Choose another name or output folder, or move the lines."
            )


def _withdraw_stale_receipts(plan: Plan) -> None:
    """Let files be published again that were deleted, or replaced by those of other settings."""
    withdrawn: set[str] = set()
    for job in plan.jobs.values():
        stale = any(withdrawn.intersection(names) for names in job.inputs.values())
        if job.step in ("publish", "compare") and plan.is_done(job):
            stale |= not is_delivered(plan.destination(job.run), plan.work / job.outputs["output"])
        if stale:
            withdrawn.update(job.outputs.values())
            shutil.rmtree(plan.work / job.folder, ignore_errors=True)
