"""What the rules ask of the plan. This is all that the Snakefile imports."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from snakemake.io import ancient

from lstmcore.config.loading import changed_settings, load_settings
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.progress import Console, log_to
from lstmcore.steps import layout
from lstmcore.workflow import resources
from lstmcore.workflow.closing import print_result
from lstmcore.workflow.jobs import (
    CURRENT_PLAN,
    Job,
    Plan,
    planned_config,
    planned_folder,
    read_plan,
)
from lstmcore.workflow.notice import announce
from lstmcore.workflow.preparing import Preparation, earlier_plan
from lstmcore.workflow.server import shared_server

FULL_LOG = "all.log"
DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's, in jobs and seconds


class Jobs:
    """Answers for the job that a rule's `key` wildcard names.

    The plan is made only when Snakemake first asks for a job, so --lint and --list need no data.
    """

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow = workflow
        self._lock: BinaryIO | None = None
        self._settings: Settings | None = None
        if folder := planned_folder(config):
            self._folder = folder
            return
        with _plain_errors():
            self._settings = _settings_of(workflow, config)
        self._folder = self._settings.folder
        if workflow.modifier.is_main_snakefile():
            # Cluster jobs read the Snakefile again. Hand them the plan, not the user's files.
            workflow.config_settings.configfiles = []
            workflow.config_settings.config_args = [planned_config(self._folder)]

    def file(self, pattern: str) -> str:
        return str(self._folder / layout.WORK / pattern)

    def log(self, pattern: str) -> str:
        return str(self._folder / layout.LOGS / pattern)

    def result(self, role: str) -> Callable[[Any], str]:
        """An output of the last job: "model" or "report"."""
        return lambda wildcards: self.file(self._plan.last.outputs[role])

    def input(self, role: str) -> Callable[[Any], list[str]]:
        """The files of one role. Keys decide what is up to date, so their times do not count.

        Only a finished job may call them ancient: behind a job that it has to repeat after a
        kill, Snakemake schedules none whose inputs are ancient, even if its outputs are missing.
        """

        def files(wildcards: Any) -> list[str]:
            job = self._job(wildcards)
            mark = ancient if self._plan.is_done(job) else str
            return [mark(self.file(name)) for name in job.inputs.get(role, [])]

        return files

    def each(self, role: str) -> Callable[[Any, Any], str]:
        """The option --ROLE FILE for each input of a role that has any number of files."""
        return lambda wildcards, input: shlex.join(
            word for file in input[role] for word in (f"--{role}", file)
        )

    def command(self, wildcards: Any, output: Any) -> str:
        """The step with its key, settings and options.

        Snakemake does not compare a param that takes `output`, and here it must not: the settings
        file is named after all settings, also those that this step does not read.
        """
        job, plan = self._job(wildcards), self._plan
        words = [sys.executable, "-m", "lstmcore", "steps", job.step, "--key", job.key]
        words += ["--frozen", str(plan.settings_file(job.run))]
        words += ["--log", str(plan.folder / layout.LOGS / FULL_LOG)]
        for name, value in job.options.items():
            words += [f"--{name}", value]
        if job.side_by_side > 1:
            words += ["--label", job.label]
        if self._runs_jobs_here() and (server := shared_server()):
            words = server.command(words)
        return f"exec {shlex.join(words)} --parent $PPID"

    def threads(self, wildcards: Any) -> int:
        job = self._job(wildcards)
        settings = self._plan.settings_of(job.run)
        if self._workflow.is_main_process and self._workflow.local_exec:
            return resources.local_threads(job, settings, self._workflow.cores, self._open_share)
        return resources.cluster_threads(job, settings)

    def memory(self, wildcards: Any, threads: int, attempt: int) -> int:
        """Megabytes, and a quarter more for each new attempt."""
        needed = resources.memory_mb(self._plan, threads)
        return needed + needed * min(attempt - 1, 4) // 4

    def minutes(self, wildcards: Any, threads: int) -> int:
        return resources.minutes(self._plan, self._job(wildcards), threads)

    def _runs_jobs_here(self) -> bool:
        workflow = self._workflow
        if workflow.executor_plugin is None or workflow.dryrun or workflow.touch:
            return False
        return workflow.is_main_process and workflow.local_exec

    def _job(self, wildcards: Any) -> Job:
        if wildcards.key not in self._plan.jobs:
            sys.exit(
                f"Error: the job {wildcards.key} belongs to other settings. Start the run again."
            )
        return self._plan.jobs[wildcards.key]

    @cached_property
    def _open_share(self) -> float:
        return resources.open_share(self._plan)

    @cached_property
    def _plan(self) -> Plan:
        if self._runs_jobs_here():
            _lift_default_rate_limit(self._workflow.scheduling_settings)
        with _plain_errors():
            if self._settings is None or not self._workflow.is_main_process:
                return read_plan(Path(self.file(CURRENT_PLAN)))
            log_to(Console())
            preparation = Preparation(self._settings)
            if self._workflow.executor_plugin is None:
                return preparation.plan()
            if self._workflow.dryrun:
                plan = preparation.plan()
                announce(plan, earlier_plan(plan))
                return plan
            self._lock = preparation.lock()
            plan = preparation.freeze()
            if not plan.pending():
                print_result(plan)
            return plan


def _lift_default_rate_limit(scheduling: Any) -> None:
    """It protects a cluster's scheduler, and its timer delays Snakemake's exit by a second."""
    limit = scheduling.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
        scheduling.max_jobs_per_timespan = None


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End with the message alone, where Snakemake would add a traceback."""
    try:
        yield
    except LstmcoreError as error:
        sys.exit(f"Error: {error}")


def _settings_of(workflow: Any, config: dict[str, Any]) -> Settings:
    if workflow.modifier.is_main_snakefile():
        # Read them again: Snakemake has guessed types, and made the name 007 the number 7.
        given = workflow.config_settings
        pairs = (entry.partition("=") for entry in given.config_args or ())
        files = [Path(workflow.basedir) / "config" / "config.yaml", *given.configfiles]
        settings = load_settings(files, {key: value for key, _, value in pairs})
    else:
        settings = load_settings(overrides=config)
    output = os.path.expanduser(settings.output)  # noqa: PTH111 (keeps an unknown ~name)
    prefixed = workflow.modifier.path_modifier.replace_prefix(f"{output}/")
    if prefixed != f"{output}/":
        # Absolute, so that the module's `prefix:` is applied once, and to undeclared files too.
        output = str(Path(prefixed).absolute())
    if any(bracket in output for bracket in "{}<>"):
        raise LstmcoreError(
            f"output: Snakemake would read the brackets in {output} as a pattern. "
            "Choose another folder, or use `lstmcore train`, which takes any."
        )
    return changed_settings(settings, {"output": output})
