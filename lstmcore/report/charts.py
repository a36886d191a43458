"""The geometry of the learning curves. The report's template draws it as SVG."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lstmcore.documents import Document

WIDTH, HEIGHT = 900, 260
LEFT, RIGHT, TOP, BOTTOM = 56, 24, 26, 28
MOST_POINTS = 600
MOST_DECADES = 4

Point = tuple[float, float]


class Series(NamedTuple):
    """A named line. `style` is its CSS class."""

    label: str
    style: str
    points: list[Point]


class Tick(NamedTuple):
    """A label at a position along an axis."""

    position: float
    label: str


@dataclass(frozen=True)
class Chart:
    """Lines over the lines trained, on a logarithmic scale, in SVG coordinates."""

    title: str
    series: list[Series]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    events: list[tuple[float, Document]]
    size = (WIDTH, HEIGHT)
    frame = (LEFT, TOP, WIDTH - RIGHT, HEIGHT - BOTTOM)


def learning_charts(history: Document) -> list[Chart]:
    """Chart the error rates, the loss and the learning rate, with stages and corrections."""
    curve, events = history["curve"], history["events"]
    main = [point for point in curve if not point["subtrainer"]]
    trial = [point for point in curve if point["subtrainer"]]
    errors = [
        Series("training", "train", _values(main, "errors", "cer")),
        Series("sub-trainer", "trial", _values(trial, "errors", "cer")),
        Series("validation", "held-out", _values(curve, "validation", "cer")),
    ]
    losses = [
        Series("training", "train", _values(main, "errors", "loss")),
        Series("validation", "held-out", _values(curve, "validation", "loss")),
    ]
    rates = [Series("rate", "train", [(point["lines"], point["rate"]) for point in main])]
    charts = (
        _chart("Character error rate (%)", errors, events),
        _chart("Loss per label", losses, events),
        _chart("Learning rate", rates, events),
    )
    return [chart for chart in charts if chart]


def _values(curve: list[Document], group: str, name: str) -> list[Point]:
    return [(point["lines"], point[group][name]) for point in curve if point[group]]


def _chart(title: str, series: Sequence[Series], events: list[Document]) -> Chart | None:
    series = [line._replace(points=_drawable(line.points)) for line in series]
    points = [point for line in series for point in line.points]
    positive = [value for _, value in points if value > 0]
    if not positive:
        return None
    levels = _levels(min(positive), max(positive))
    low, high = levels[0], levels[-1]
    end = max(1, *(lines for lines, _ in points), *(event["lines"] for event in events))

    def x(lines: float) -> float:
        return round(LEFT + (WIDTH - LEFT - RIGHT) * lines / end, 1)

    def y(value: float) -> float:
        share = math.log(high / max(value, low)) / math.log(high / low)
        return round(TOP + (HEIGHT - TOP - BOTTOM) * share, 1)

    return Chart(
        title,
        [
            line._replace(points=[(x(lines), y(value)) for lines, value in line.points])
            for line in series
            if line.points
        ],
        [Tick(x(lines), f"{lines:,}") for lines in range(0, int(end) + 1, _round_step(end))],
        [Tick(y(level), f"{level:g}") for level in levels],
        [(x(event["lines"]), event) for event in events],
    )


def _levels(least: float, most: float) -> list[float]:
    """Choose at least two round values that enclose the data, or its highest decades."""
    least = max(least, most / 10**MOST_DECADES)
    steps = (1, 2, 5) if most < 100 * least else (1,)
    powers = range(math.floor(math.log10(least)) - 1, math.ceil(math.log10(most)) + 2)
    ladder = [step * 10.0**power for power in powers for step in steps]
    top = bisect_left(ladder, most)
    return ladder[min(bisect_right(ladder, least), top) - 1 : top + 1]


def _drawable(points: list[Point]) -> list[Point]:
    """Keep finite points, evenly thinned so that a long run still gives a small page."""
    finite = [point for point in points if point[1] is not None and math.isfinite(point[1])]
    return finite[:: -(len(finite) // MOST_POINTS + 1)][::-1]


def _round_step(end: float) -> int:
    """Choose a step of 1, 2 or 5 times a power of ten that gives at most eight ticks."""
    unit = 10 ** max(0, math.floor(math.log10(end / 8)))
    return next(step * unit for step in (1, 2, 5, 10) if end / (step * unit) <= 8)
