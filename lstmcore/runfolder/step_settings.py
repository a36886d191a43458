"""All that one step is told: the settings that its rule declares, and facts about the run.

The workflow writes this to a file that is an input of the rule. The file gets a new time only when
something that counts has changed, so Snakemake reruns the step just then.
"""

import os
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from lstmcore.config.base import Section
from lstmcore.config.loading import load_settings
from lstmcore.config.settings import Settings
from lstmcore.documents import Document, read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.files import atomic

# Every step may read these.
CHANGE_NO_RESULT = (
    *("name", "output", "data.cache_mb", "train.checkpoint_seconds", "train.debug_interval"),
)


def counted(values: Document, contents: dict[str, str]) -> Document:
    """Keep what can decide a result. A file counts by what it holds, and not by where it lies."""
    return {name: values[name] for name in values if name not in CHANGE_NO_RESULT} | contents


@dataclass(frozen=True)
class StepSettings:
    """`values` are dotted settings. `counted` is all that decides the result, with the version.

    `since` makes each change unique, or Snakemake could know the file's checksum and skip the step.
    """

    values: Document
    counted: Document
    facts: Document = field(default_factory=dict)
    since: int = 0

    def settings(self) -> Settings:
        """Return settings in which reading any other than `values` is an AttributeError."""
        return self._without_others(load_settings(overrides=self.values), "")

    def _without_others[AnySection: Section](self, section: AnySection, prefix: str) -> AnySection:
        section = section.model_copy()
        for name, value in list(vars(section).items()):
            if not any(f"{known}.".startswith(f"{prefix}{name}.") for known in self.values):
                del vars(section)[name]
            elif isinstance(value, Section):
                vars(section)[name] = self._without_others(value, f"{prefix}{name}.")
        return section

    def write(self, path: Path, unchanged: StepSettings | None) -> None:
        """Replace the file, and keep its time if it holds settings that count as `unchanged`."""
        new = replace(self, since=unchanged.since if unchanged else time.time_ns())
        if new != unchanged:
            with atomic(path) as temporary:
                write_document(temporary, asdict(new))
                if unchanged:
                    os.utime(temporary, ns=(path.stat().st_mtime_ns,) * 2)


def read_step_settings(path: Path) -> StepSettings:
    try:
        return StepSettings(**read_document(path))
    except TypeError as error:
        raise LstmcoreError(
            f"{path}: these are not the settings of a step. Start the run again."
        ) from error
