"""Error rates of a set of lines, with confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from lstmcore.documents import Document
from lstmcore.metrics import ErrorCounts, count_errors

HELD_OUT = ("test", "validation")
ILLITERATE_CER = 50  # Above this, a model has not learnt to read.
FEWEST_LINES, MARGIN = 10, 0.5
RESAMPLES = 1000
MOST_DRAWS_AT_ONCE = 100_000
PERCENTILES = (2.5, 97.5)


def score(truths: Sequence[str], texts: Sequence[str], seed: int = 0) -> Document:
    """Return CER and WER in percent, their 95% intervals, and the counts behind them.

    The bootstrap draws whole lines, because the errors within a line are not independent. A
    handful of lines may by chance be alike, so no interval is narrower than a Poisson count's.
    """
    lines = [count_errors(truth, text) for truth, text in zip(truths, texts, strict=True)]
    total = sum(lines, ErrorCounts())
    characters = [(line.character_errors, line.characters) for line in lines]
    words = [(line.word_errors, line.words) for line in lines]
    return {
        "cer": total.cer,
        "cer_interval": _interval(characters, seed),
        "wer": total.wer,
        "wer_interval": _interval(words, seed),
        **asdict(total),
        "perfect_lines": sum(line.character_errors == 0 for line in lines),
    }


def too_little_to_tell(scores: Document) -> bool:
    """Whether the true CER could be far from the measured one."""
    return scores["lines"] < FEWEST_LINES or scores["cer_interval"][1] > 2 * scores["cer"] + MARGIN


def own_cer(metrics: Document) -> float:
    """Return a run's CER on its validation lines or, without any, on its last training lines."""
    if "validation" in metrics:
        return metrics["validation"]["cer"]
    curve = metrics.get("training", {}).get("curve")
    return curve[-1]["errors"]["cer"] if curve else math.inf


def _interval(counts: list[tuple[int, int]], seed: int) -> list[float]:
    """Bound errors per hundred units, given (errors, units) for each line."""
    errors, units = np.array(counts, np.int64).reshape(-1, 2).T
    total, size = int(errors.sum()), max(int(units.sum()), 1)
    low, high = (100 * bound / size for bound in _poisson_bounds(total))
    if total:
        random = np.random.default_rng(seed)
        rates, at_once = [], max(MOST_DRAWS_AT_ONCE // len(counts), 1)
        for start in range(0, RESAMPLES, at_once):
            shape = min(at_once, RESAMPLES - start), len(counts)
            drawn = random.integers(len(counts), size=shape)
            rates += (100 * errors[drawn].sum(1) / np.maximum(units[drawn].sum(1), 1)).tolist()
        resampled = np.percentile(rates, PERCENTILES).tolist()
        low, high = min(low, resampled[0]), max(high, resampled[1])
    return [low, min(high, max(100.0, 100 * total / size))]


def _poisson_bounds(count: int) -> tuple[float, float]:
    """Byar's 95% bounds on the mean of a count."""

    def bound(events: int, deviations: float) -> float:
        return events * (1 - 1 / (9 * events) + deviations / (3 * math.sqrt(events))) ** 3

    return bound(count, -1.96) if count else 0.0, bound(count + 1, 1.96)
