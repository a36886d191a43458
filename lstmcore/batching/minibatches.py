"""All the minibatches of a run, in order, and their file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lstmcore import hdf5
from lstmcore.batching.epochs import EpochPlanner


class Course(NamedTuple):
    """What a run does beyond its two stages.

    A round of teaching begins after each of so many `lessons` lines. A run that `finishes` ends by
    training on its validation lines too, and one that `may_go_on` can be made longer.
    """

    lessons: Sequence[int] = ()
    finishes: bool = False
    may_go_on: bool = False


PLAIN_COURSE = Course()


@dataclass(frozen=True, eq=False)
class Minibatches:
    """Minibatch `step` is `lines[offsets[step]:offsets[step + 1]]`, sorted by width."""

    lines: np.ndarray
    offsets: np.ndarray
    lines_per_epoch: int
    full_size: int
    lines_per_task: int
    statistics: dict[str, Any]
    course: Course = PLAIN_COURSE

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, step: int) -> list[int]:
        return self.lines[self.offsets[step] : self.offsets[step + 1]].tolist()

    def lines_before(self, step: int) -> int:
        return int(self.offsets[min(step, len(self))])

    def with_last_again(self, steps: int) -> Minibatches:
        """Add the last so many minibatches once more."""
        start = self.offsets[-1 - steps]
        lines = np.concatenate([self.lines, self.lines[start:]])
        offsets = np.concatenate([self.offsets, self.offsets[-steps:] - start + len(self.lines)])
        return replace(self, lines=lines, offsets=offsets)


def draw_minibatches(
    planner: EpochPlanner, budget: int, lines_per_epoch: int, lines_per_task: int
) -> Minibatches:
    """Draw minibatches until they hold `budget` lines. A larger budget only adds to the end."""
    epochs: list[np.ndarray] = []
    sizes = [0]
    planned = 0
    while planned < budget:
        minibatches = planner.epoch(len(epochs))
        epochs.append(np.concatenate(minibatches).astype(np.int32))
        sizes += map(len, minibatches)
        planned += len(epochs[-1])
    offsets = np.cumsum(sizes)
    offsets = offsets[: np.searchsorted(offsets, budget) + 1]
    return Minibatches(
        np.concatenate(epochs)[: offsets[-1]],
        offsets,
        lines_per_epoch,
        planner.full_size,
        lines_per_task,
        planner.stats.summary(),
    )


def save_minibatches(path: Path, minibatches: Minibatches, key: str) -> None:
    with hdf5.create(path, "minibatches", key) as file:
        file["lines"], file["offsets"] = minibatches.lines, minibatches.offsets
        file.attrs.update(
            lines_per_epoch=minibatches.lines_per_epoch,
            full_size=minibatches.full_size,
            lines_per_task=minibatches.lines_per_task,
            statistics=json.dumps(minibatches.statistics),
            course=json.dumps(minibatches.course),
        )


def load_minibatches(path: Path) -> Minibatches:
    with hdf5.open_file(path, "minibatches") as file:
        return Minibatches(
            file["lines"][()],
            file["offsets"][()],
            int(file.attrs["lines_per_epoch"]),
            int(file.attrs["full_size"]),
            int(file.attrs["lines_per_task"]),
            json.loads(file.attrs["statistics"]),
            Course(*json.loads(file.attrs.get("course", "[]"))),
        )
