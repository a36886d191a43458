"""Preparing the next minibatch's images while cores would otherwise wait for each other."""

from collections.abc import Callable, Hashable
from functools import partial

from lstmcore.engine.gradients import Example
from lstmcore.training.feed import Draw


class Lookahead:
    """Holds the draws of one step. Their `key` has all that they depend on, so none goes stale."""

    def __init__(self, prepare: Callable[[Draw], Example]) -> None:
        self._prepare = prepare
        self._key: Hashable = None
        self._draws: list[Draw] = []
        self._coming: dict[int, Example] = {}
        self._ready: dict[int, Example] = {}

    def plan(self, key: Hashable, draws: list[Draw]) -> list[Callable[[], None]]:
        """Return the tasks that prepare these draws."""
        self._key, self._draws, self._coming = key, draws, {}
        return [partial(self._keep, draw) for draw in draws if not draw.truth.obstacle]

    def take(self, key: Hashable) -> list[Draw]:
        """Return the planned draws, or none if they were planned for something else."""
        draws, self._ready = (self._draws, self._coming) if key == self._key else ([], {})
        self._key, self._draws, self._coming = None, [], {}
        return draws

    def prepare(self, draw: Draw) -> Example:
        return self._ready.pop(id(draw), None) or self._prepare(draw)

    def _keep(self, draw: Draw) -> None:
        self._coming[id(draw)] = self._prepare(draw)
