"""How examples were merged into minibatches: Kaldi's ExampleMergingStats, plus the padding."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

LEGEND = (
    "Merged specific eg types as follows [format: <eg-size1>={<mb-size1>-><num-minibatches1>,"
    "<mbsize2>-><num-minibatches2>.../d=<num-discarded>},<egs-size2>={...},... "
    "(note,egs-size == number of input frames including context)."
)


class ExampleType(NamedTuple):
    """Only examples of one type share a minibatch."""

    size: int
    structure: int = 0


@dataclass
class _Tally:
    written: Counter[int] = field(default_factory=Counter)
    discarded: int = 0

    @property
    def examples(self) -> int:
        return self.discarded + sum(size * count for size, count in self.written.items())


class MergingStats:
    """Counts of minibatches and discarded examples, by type of example."""

    def __init__(self) -> None:
        self._tallies: defaultdict[ExampleType, _Tally] = defaultdict(_Tally)
        self._columns = self._padded_columns = 0

    def wrote(self, kind: ExampleType, minibatch_size: int) -> None:
        self._tallies[kind].written[minibatch_size] += 1

    def discarded(self, kind: ExampleType, count: int) -> None:
        self._tallies[kind].discarded += count

    def padded(self, widths: list[int]) -> None:
        """Note lines that are computed together, at the width of the widest."""
        self._columns += sum(widths)
        self._padded_columns += max(widths) * len(widths)

    def summary(self) -> dict[str, Any]:
        """Return every figure and Kaldi's three log lines, ready for JSON. 0/0 is None."""
        tallies = sorted(self._tallies.items())
        examples = sum(tally.examples for _, tally in tallies)
        discarded = sum(tally.discarded for _, tally in tallies)
        minibatches = sum(tally.written.total() for _, tally in tallies)
        total_size = sum(kind.size * tally.examples for kind, tally in tallies)
        padding = self._padded_columns - self._columns
        figures = {
            "examples": examples,
            "minibatches": minibatches,
            "discarded": discarded,
            "discarded_percent": _ratio(100 * discarded, examples),
            "mean_example_size": _ratio(total_size, examples),
            "mean_minibatch_size": _ratio(examples - discarded, minibatches),
            "example_types": len(tallies),
            "minibatch_types": sum(len(tally.written) for _, tally in tallies),
            "padding_percent": _ratio(100 * padding, self._padded_columns),
        }
        types = [
            {
                "size": kind.size,
                "written": {str(size): count for size, count in sorted(tally.written.items())},
                "discarded": tally.discarded,
            }
            for kind, tally in tallies
        ]
        log = [LEGEND, ",".join(map(_specific, types)), _aggregate(figures)]
        return figures | {"types": types, "log": log}


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _printed(ratio: float | None) -> str:
    return "-nan" if ratio is None else f"{float(np.float32(ratio)):.4g}"


def _specific(entry: dict[str, Any]) -> str:
    written = ",".join(f"{size}->{count}" for size, count in entry["written"].items())
    return f"{entry['size']}={{{written},d={entry['discarded']}}}"


def _aggregate(figures: dict[str, Any]) -> str:
    return (
        f"Processed {figures['examples']} egs of avg. size "
        f"{_printed(figures['mean_example_size'])} into {figures['minibatches']} minibatches, "
        f"discarding {_printed(figures['discarded_percent'])}% of egs.  "
        f"Avg minibatch size was {_printed(figures['mean_minibatch_size'])}, "
        "#distinct types of egs/minibatches was "
        f"{figures['example_types']}/{figures['minibatch_types']}"
    )
