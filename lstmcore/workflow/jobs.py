"""The plan of a run: every job with its key, its input files and what it depends on.

A key is a digest of all that can change a job's result, the keys of the jobs before it included.
Each job writes to work/<step>-<key>/. So a file that exists is up to date, and a job can never
meet the checkpoint of other settings.
"""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.documents import read_document, write_document
from lstmcore.steps import layout
from lstmcore.steps.identity import digest

CURRENT_PLAN = "plan.json"
FINISHED_PLAN = "finished.json"
ONLY_RUN = ""
TRAINING_STEPS = ("train", "train_worker")


@dataclass(frozen=True)
class Job:
    """One call of a step. File names are relative to the work folder."""

    step: str
    key: str
    run: str
    title: str
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    options: dict[str, str]
    settings: dict[str, Any]
    contents: dict[str, str]
    side_by_side: int

    @property
    def folder(self) -> str:
        return f"{self.step}-{self.key}"

    @property
    def label(self) -> str:
        """What tells this job's messages from those of the jobs beside it."""
        worker = f"worker {self.options['worker']}" if "worker" in self.options else ""
        return ", ".join(filter(None, [self.run, worker]))


@dataclass(frozen=True)
class RunEntry:
    """One model to train: its swept values, its fold and all of its settings."""

    varied: dict[str, Any]
    fold: int | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class DataSize:
    """What can be told of the lines before they are loaded."""

    files: int
    megabytes: float
    rendered_lines: int


@dataclass(frozen=True)
class Plan:
    """Jobs by key, each after those it needs. The last one finishes the run."""

    folder: Path
    settings: dict[str, Any]
    runs: dict[str, RunEntry]
    jobs: dict[str, Job]
    size: DataSize
    kept_files: list[str]

    @property
    def name(self) -> str:
        return self.settings["name"]

    @property
    def work(self) -> Path:
        return self.folder / layout.WORK

    @property
    def model(self) -> Path:
        return layout.model_file(self.folder, self.name)

    @property
    def last(self) -> Job:
        return next(reversed(self.jobs.values()))

    def destination(self, run: str) -> Path:
        """The folder that receives the results of a run."""
        return self.folder if run == ONLY_RUN else self.folder / layout.RUNS / run

    def settings_of(self, run: str) -> dict[str, Any]:
        """The settings of a run. In a sweep, the jobs of ONLY_RUN are those that all runs share."""
        return self.runs[run].settings if run in self.runs else self.settings

    def settings_file(self, run: str) -> Path:
        return self.work / "settings" / f"{digest(self.settings_of(run))}.json"

    def is_done(self, job: Job) -> bool:
        return all((self.work / name).exists() for name in job.outputs.values())

    def pending(self) -> list[Job]:
        """List the jobs that must run: those whose missing outputs another such job needs."""
        needed = set(self.last.outputs.values())
        pending = []
        for job in reversed(self.jobs.values()):
            wanted = needed.intersection(job.outputs.values())
            if not all((self.work / name).exists() for name in wanted):
                pending.append(job)
                needed.update(*job.inputs.values())
        return pending[::-1]

    def write(self, path: Path) -> None:
        write_document(path, dataclasses.asdict(self) | {"folder": str(self.folder)})


def read_plan(path: Path) -> Plan:
    """Read what `Plan.write` wrote."""
    stored = read_document(path)
    try:
        return Plan(
            Path(stored["folder"]),
            stored["settings"],
            {name: RunEntry(**run) for name, run in stored["runs"].items()},
            {key: Job(**job) for key, job in stored["jobs"].items()},
            DataSize(**stored["size"]),
            stored["kept_files"],
        )
    except (KeyError, TypeError) as error:
        raise LstmcoreError(f"{path}: this is not a run's plan. Start the run again.") from error


def planned_config(folder: Path) -> str:
    """The `--config` entry that tells the Snakefile to follow the plan stored in a run's folder."""
    # Escaped, and not a bare number, so that neither a shell nor Snakemake reinterprets it.
    return f"planned=in/{quote(str(folder))}"


def planned_folder(config: dict[str, Any]) -> Path | None:
    """Undo `planned_config`. For a config of settings, return None."""
    if config.keys() != {"planned"}:
        return None
    return Path(unquote(config["planned"].removeprefix("in/")))
