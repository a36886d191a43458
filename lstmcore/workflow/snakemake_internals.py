"""All that we ask of Snakemake beyond its documented interface. pyproject.toml pins its version."""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Any

DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's, in jobs and seconds


class Snakemake:
    """The `workflow` object that a Snakefile is given."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_module = not workflow.modifier.is_main_snakefile()
        self.is_cluster_job = not workflow.is_main_process
        self.prefixed = workflow.modifier.path_modifier.replace_prefix

    def given_config(self) -> tuple[list[Path], dict[str, str]]:
        """Return the config files and values as they were typed: Snakemake makes 007 a number."""
        given = self._workflow.config_settings
        pairs = (entry.partition("=") for entry in given.config_args or ())
        files = [Path(self._workflow.basedir) / "config" / "config.yaml", *given.configfiles]
        return files, {key: value for key, _, value in pairs}

    def hand_to_cluster_jobs(self, entry: str) -> None:
        """They read the Snakefile again. Give them this `--config`, and not the user's files."""
        self._workflow.config_settings.configfiles = []
        self._workflow.config_settings.config_args = [entry]

    @property
    def only_describes(self) -> bool:
        """Whether this is --rulegraph, --report or the like."""
        return self._workflow.executor_plugin is None

    @property
    def runs_jobs(self) -> bool:
        return not (self.only_describes or self._workflow.dryrun)

    @property
    def local_cores(self) -> int | None:
        """The cores of this machine, unless the jobs go to a cluster."""
        local = not (self.is_cluster_job or self.only_describes) and self._workflow.local_exec
        return self._workflow.cores if local else None

    @property
    def is_verbose(self) -> bool:
        return self._workflow.output_settings.verbose

    @property
    def may_be_hushed(self) -> bool:
        """Whether it runs jobs on this machine, and nobody has asked to be told of them."""
        asked = self.is_verbose or self._workflow.output_settings.printshellcmds
        return not asked and self.runs_jobs and bool(self.local_cores)

    def filter_terminal(self, which: logging.Filter) -> None:
        """Its log file, and any logger plugin, still get every message."""
        for handler in self._workflow.logger_manager.logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(which)

    def listen(self, handler: logging.Handler) -> None:
        """The handler gets each message before the terminal does."""
        self._workflow.logger_manager.logger.handlers.insert(0, handler)

    def open_jobs(self) -> list[tuple[str, str | None]]:
        """Give the rule and the wildcard `run` of each job that is left, in the rules' order."""
        order = {rule.name: place for place, rule in enumerate(self._workflow.rules)}
        jobs = (
            (job.rule.name, job.wildcards.get("run")) for job in self._workflow.dag.needrun_jobs()
        )
        return sorted(jobs, key=lambda job: order[job[0]])

    def lift_default_rate_limit(self) -> None:
        """It protects a cluster's scheduler, and its timer delays Snakemake's exit by a second."""
        scheduling = self._workflow.scheduling_settings
        limit = scheduling.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
            scheduling.max_jobs_per_timespan = None

    def ignore_its_lock(self) -> None:
        """Even with --nolock a dry run looks for it, which fails in a folder named with braces."""
        self._workflow.persistence.lock = nullcontext
