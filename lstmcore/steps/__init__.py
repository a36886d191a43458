"""The steps that the workflow's rules run: one module each, with a function `run`.

Its first argument is the `Job`, and the others become the options of `lstmcore steps NAME`. One of
the type `Corpus` arrives opened, with the run's fold as its validation lines.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from lstmcore.config.settings import Settings
from lstmcore.documents import Document
from lstmcore.runfolder import layout

Input = Annotated[Path, "input"]
Output = Annotated[Path, "output"]


@dataclass(frozen=True)
class Job:
    """The settings and facts that the step's rule declares. `key` identifies the result."""

    settings: Settings
    key: str = ""
    cores: int | None = None
    facts: Document = field(default_factory=dict)

    @property
    def destination(self) -> Path:
        """The folder of this run's results."""
        return Path(self.facts.get("destination") or self.settings.folder)

    @property
    def checkpoints(self) -> Path:
        return self.destination / layout.CHECKPOINTS
