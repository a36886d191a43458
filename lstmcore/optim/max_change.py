"""Kaldi's max-change: limits on the norm of a step, per component and in all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Limits:
    """A limit for each component by name, and one for the whole step. 0 is off."""

    components: dict[str, float]
    overall: float


@dataclass(frozen=True)
class Restraint:
    """What the limits did to one step: a factor for each component, then one for all."""

    limits: Limits
    factors: tuple[float, ...]
    overall: float

    @property
    def acted(self) -> bool:
        return min(self.factors) * self.overall < 1

    def __str__(self) -> str:
        """Kaldi's line for the step; empty if no limit acted."""
        line = ""
        if (smallest := min(self.factors)) < 1:
            name, limit = list(self.limits.components.items())[self.factors.index(smallest)]
            line += (
                f"Per-component max-change active on {sum(f < 1 for f in self.factors)} / "
                f"{len(self.factors)} Updatable Components. "
                f"(Smallest factor={smallest:g} on {name} with max-change={limit:g}). "
            )
        if self.overall < 1:
            line += (
                f"Global max-change factor was {self.overall:g} "
                f"with max-change={self.limits.overall:g}."
            )
        return line


def restrain(norms: Sequence[float], limits: Limits) -> Restraint:
    """Limit each component's step, and then the norm of what is left."""
    factors = tuple(map(_factor, norms, limits.components.values(), strict=True))
    total = math.hypot(*(factor * norm for factor, norm in zip(factors, norms, strict=True)))
    return Restraint(limits, factors, _factor(total, limits.overall))


def _factor(norm: float, limit: float) -> float:
    return limit / norm if 0 < limit < norm else 1.0


@dataclass
class MaxChangeStats:
    """How often each limit acted. `non_finite` counts the minibatches that were refused."""

    components: dict[str, int] = field(default_factory=dict)
    overall: int = 0
    minibatches: int = 0
    non_finite: int = 0

    def record(self, restraint: Restraint | None) -> None:
        """Count one minibatch; None is one whose gradient was not finite."""
        self.minibatches += 1
        if restraint is None:
            self.non_finite += 1
            return
        self.overall += restraint.overall < 1
        for name, factor in zip(restraint.limits.components, restraint.factors, strict=True):
            self.components[name] = self.components.get(name, 0) + (factor < 1)

    def add(self, other: MaxChangeStats) -> None:
        self.overall += other.overall
        self.minibatches += other.minibatches
        self.non_finite += other.non_finite
        for name, count in other.components.items():
            self.components[name] = self.components.get(name, 0) + count

    def log_lines(self) -> list[str]:
        """Return Kaldi's closing lines. A limit that never acted has none."""
        lines = [
            f"For {name}, per-component max-change was enforced "
            f"{self._percent(count):g} % of the time."
            for name, count in self.components.items()
            if count
        ]
        if self.overall:
            share = self._percent(self.overall)
            lines.append(f"The global max-change was enforced {share:g} % of the time.")
        if self.non_finite:
            lines.append(
                f"Minibatches skipped for a gradient that is not finite: {self.non_finite}"
            )
        return lines

    def summary(self) -> dict[str, Any]:
        return {
            "minibatches": self.minibatches,
            "non_finite": self.non_finite,
            "global_percent": self._percent(self.overall),
            "component_percent": {
                name: self._percent(count) for name, count in self.components.items()
            },
            "log": self.log_lines(),
        }

    def _percent(self, count: int) -> float:
        return 100 * count / max(self.minibatches, 1)
