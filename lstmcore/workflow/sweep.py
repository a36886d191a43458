"""From one config to its runs: every combination of the sweep, for every fold."""

import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lstmcore.config.loading import changed_settings
from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import digest

MAX_RUNS = 1000
MAX_LABEL_LENGTH = 60
SHARED_BY_ALL_RUNS = (
    *("ground_truth", "validation_data", "test_data", "untranscribed", "data", "render"),
    *("name", "output", "sweep", "folds", "cluster"),
)


@dataclass(frozen=True)
class SweepPoint:
    """One model to train. Outside a sweep, its `number` is 0."""

    number: int
    settings: Settings
    varied: dict[str, Any]
    fold: int | None

    @property
    def name(self) -> str:
        """The folder of its results, such as 3_epochs-5_fold-0."""
        return "_".join(filter(None, [str(self.number), self._label])) if self.number else ""

    @property
    def id(self) -> str:
        """The folder of its work. It stays the same when the sweep grows or is reordered."""
        return f"{self._label}_{digest(self.varied)[:6]}" if self.number else layout.ONLY_RUN

    @property
    def destination(self) -> Path:
        folder = self.settings.folder
        return folder / layout.RUNS / self.name if self.number else folder

    @property
    def _label(self) -> str:
        label = "_".join(f"{key.rpartition('.')[2]}-{value}" for key, value in self.varied.items())
        label = re.sub(r"[^A-Za-z0-9_.]+", "-", label)[:MAX_LABEL_LENGTH].strip("-.")
        return "_".join(filter(None, [label, "" if self.fold is None else f"fold-{self.fold}"]))


def sweep_points(settings: Settings) -> list[SweepPoint]:
    """List the runs, in the order of the sweep."""
    if not settings.sweep and not settings.folds:
        return [SweepPoint(0, settings, {}, None)]
    _check_sweep(settings)
    runs: list[SweepPoint] = []
    folds: list[int | None] = [*range(settings.folds)] if settings.folds else [None]
    for values in itertools.product(*settings.sweep.values()):
        point = _settings_at(settings, dict(zip(settings.sweep, values, strict=True)))
        varied = {key: dotted_values(point)[key] for key in settings.sweep}
        if any(run.varied == varied for run in runs):
            raise LstmcoreError(f"sweep: {varied} is listed twice. Keep each value once.")
        for fold in folds:
            runs.append(SweepPoint(len(runs) + 1, point, varied, fold))
    return runs


def _check_sweep(settings: Settings) -> None:
    for key, values in settings.sweep.items():
        if key.partition(".")[0] in SHARED_BY_ALL_RUNS:
            raise LstmcoreError(
                f"sweep: {key} cannot vary, because the runs of a sweep share their lines and "
                "their folder. Start one run for each value, each under its own name."
            )
        if not values:
            raise LstmcoreError(f"sweep: {key} has no values. List some, or leave it out.")
    count = math.prod(map(len, settings.sweep.values())) * (settings.folds or 1)
    if count > MAX_RUNS:
        raise LstmcoreError(
            f"sweep and folds give {count:,} runs, and the limit is {MAX_RUNS:,}. "
            "List fewer values."
        )


def _settings_at(settings: Settings, point: dict[str, Any]) -> Settings:
    try:
        return changed_settings(settings, point | {"sweep": {}})
    except LstmcoreError as error:
        raise LstmcoreError(f"sweep: {error}") from error
