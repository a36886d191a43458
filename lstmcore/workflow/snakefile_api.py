"""What the rules call. This is all that the Snakefile imports."""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from lstmcore.config.loading import changed_settings, load_settings
from lstmcore.config.settings import Settings
from lstmcore.documents import read_document
from lstmcore.errors import LstmcoreError
from lstmcore.progress import Console, log_to
from lstmcore.runfolder import layout
from lstmcore.step_server.start import shared_server
from lstmcore.workflow import resources
from lstmcore.workflow.notice import tell_unfinished
from lstmcore.workflow.phases import Headings
from lstmcore.workflow.snakemake_internals import Snakemake
from lstmcore.workflow.startup import Declaration, Startup
from lstmcore.workflow.sweep import SweepPoint, sweep_points
from lstmcore.workflow.terminal import Hush

FULL_LOG = "all.log"

LAUNCHED: list[Startup] = []
"""Holds the startup of `lstmcore train`, which runs Snakemake in its own process."""


def frozen_config(folder: Path) -> str:
    """The `--config` entry that tells the Snakefile that a run has started in a folder."""
    # Escaped, and not a bare number, so that neither a shell nor Snakemake reinterprets it.
    return f"frozen=in/{quote(str(folder))}"


class Steps:
    """Gives the rules their folders, settings files, commands and resources.

    The lines are looked at only when Snakemake first asks for a job, so --lint needs none.
    """

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._snakemake = snakemake = Snakemake(workflow)
        self._declarations: list[Declaration] = []
        self._hush = Hush(lambda: not LAUNCHED and snakemake.may_be_hushed)
        if not snakemake.is_module:
            snakemake.filter_terminal(self._hush)
        with _plain_errors():
            if config.keys() != {"frozen"}:
                self.config = _settings_of(snakemake, config)
                self._folder = self.config.folder
                # A module's cluster jobs get the user's config, which may have been edited since.
                if snakemake.is_cluster_job and (self._folder / layout.FROZEN_SETTINGS).exists():
                    self.config = self._frozen()
            else:
                self._folder = Path(unquote(config["frozen"].removeprefix("in/")))
                self.config = LAUNCHED[0].settings if LAUNCHED else self._frozen()
            self.runs = {point.id: point for point in sweep_points(self.config)}
        if not snakemake.is_module:
            snakemake.hand_to_cluster_jobs(frozen_config(self._folder))

    def work(self, pattern: str) -> str:
        return str(self._folder / layout.WORK / pattern)

    def log(self, pattern: str) -> str:
        return str(self._folder / layout.LOGS / pattern)

    def settings(self, step: str, **declared: Any) -> Callable[[Any], str]:
        """Declare a step (see `Declaration`), and return the input that holds its settings."""
        self._declarations.append(declaration := Declaration(step, **declared))

        def file(wildcards: Any) -> str:
            name = declaration.file(wildcards.get("run"))
            return str(self._unwritten.get(name, self._folder) / name)

        return file

    def command(self, wildcards: Any, input: Any, output: Any, threads: int) -> str:
        """Spell the step's command, with an option for each wildcard, input and output."""
        words = [sys.executable, "-m", "lstmcore", "steps", Path(input.settings).stem]
        options = {**dict(wildcards.items()), **dict(input.items()), "cores": threads}
        options |= dict(output.items()) if len(output) > 1 else {"output": output[0]}
        options |= {"frozen": options.pop("settings"), "log": self.log(FULL_LOG)}
        options.pop("run", None)
        worker = f"worker {options['worker']}" if "worker" in options else ""
        options["label"] = ", ".join(filter(None, [self._point(wildcards).name, worker])) or []
        for name, value in options.items():
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{name.replace('_', '-')}", str(each)]
        if not self._snakemake.is_cluster_job and self._startup.verbose:
            words.append("--verbose")
        if (
            self._snakemake.runs_jobs
            and self._snakemake.local_cores
            and (server := shared_server())
        ):
            words = server.command(words)
        return f"exec {shlex.join(words)} --parent $PPID"

    def threads(self, wildcards: Any, input: Any) -> int:
        """On one machine, the jobs that can run side by side share the cores."""
        settings, cores = self._point(wildcards).settings, self._snakemake.local_cores
        if settings.cluster.threads:
            return settings.cluster.threads
        if not cores:
            return resources.cluster_threads(settings, input.get("minibatches"))
        jobs = settings.distribute.workers if wildcards.get("worker") else 1
        if wildcards.get("run") and len(self.runs) > 1:
            jobs *= len(self.runs.keys() & {run for _, run in self._snakemake.open_jobs()}) or 1
        return max(cores // jobs, 1)

    def memory(self, wildcards: Any, threads: int, attempt: int) -> int:
        return resources.memory_mb(self.config, self._lines, threads, attempt)

    def minutes(self, wildcards: Any, input: Any, threads: int) -> int:
        settings = self._point(wildcards).settings
        distribute = settings.distribute
        jobs = distribute.workers * distribute.rounds if wildcards.get("worker") else 1
        return resources.minutes(settings, self._lines, threads, input.get("minibatches"), jobs)

    def formats(self, names: list[str]) -> set[str]:
        """Name the kinds of ground truth in the sources of some settings."""
        with _plain_errors():
            startup = self._startup
        return startup.contents.formats(
            path for n in names for path in getattr(startup.settings, n)
        )

    def announce(self) -> None:
        """Say what Snakemake has decided to run, and from now on how far it has come."""

        def open_rules() -> list[str]:
            return [*dict.fromkeys(rule for rule, _ in self._snakemake.open_jobs())]

        self._startup.notice.announce(open_rules())
        self._snakemake.listen(Headings(open_rules))

    def tell_failure(self) -> None:
        """Speak in place of a Snakemake that has been hushed."""
        if self._hush.applies():
            self._hush.has_failed = True
            tell_unfinished(self._folder / layout.LOGS)

    def _point(self, wildcards: Any) -> SweepPoint:
        return self.runs.get(wildcards.get("run")) or SweepPoint(0, self.config, {}, None)

    def _frozen(self) -> Settings:
        return load_settings(overrides=read_document(self._folder / layout.FROZEN_SETTINGS))

    @cached_property
    def _lines(self) -> float:
        if self._snakemake.is_cluster_job:
            return 0  # It has been granted its resources.
        return resources.estimated_lines(self.config, self._startup.contents)

    @cached_property
    def _startup(self) -> Startup:
        if LAUNCHED:
            return LAUNCHED[0]
        log_to(Console(verbose=self._snakemake.is_verbose))
        return Startup(self.config, self._snakemake.is_verbose)

    @cached_property
    def _unwritten(self) -> dict[str, Path]:
        """Write the settings files. Give the folder of each that a dry run has to put elsewhere."""
        if self._snakemake.is_cluster_job:
            return {}
        with _plain_errors():
            if not self._snakemake.only_describes:
                self._startup.check()
            if not self._snakemake.runs_jobs:
                self._snakemake.ignore_its_lock()
                self._scratch = tempfile.TemporaryDirectory(prefix="lstmcore-")
                scratch = Path(self._scratch.name)
                return dict.fromkeys(self._startup.tell_steps(self._declarations, scratch), scratch)
            if self._snakemake.local_cores:
                self._snakemake.lift_default_rate_limit()
            self._startup.lock()
            self._startup.tell_steps(self._declarations, None)
        return {}


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End with the message alone, where Snakemake would add a traceback."""
    try:
        yield
    except LstmcoreError as error:
        sys.exit(f"Error: {error}")


def _settings_of(snakemake: Snakemake, config: dict[str, Any]) -> Settings:
    settings = load_settings(*(((), config) if snakemake.is_module else snakemake.given_config()))
    output = os.path.expanduser(settings.output)  # noqa: PTH111 (keeps an unknown ~name)
    if (prefixed := snakemake.prefixed(f"{output}/")) != f"{output}/":
        # Absolute, so that the module's `prefix:` is applied once, and to undeclared files too.
        output = str(Path(prefixed).absolute())
    if any(bracket in output for bracket in "{}<>"):
        raise LstmcoreError(
            f"output: Snakemake would read the brackets in {output} as a pattern. "
            "Choose another folder, or use `lstmcore train`, which takes any."
        )
    return changed_settings(settings, {"output": output})
