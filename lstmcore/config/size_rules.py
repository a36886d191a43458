"""Kaldi's minibatch-size rules, such as `1:16` or `150=100,64/300=50,32`."""

import re
from dataclasses import dataclass

MAX_RULE_LENGTH = 1000
MAX_MINIBATCH_SIZE = 4096

_INTEGER = re.compile(r"\s*[+-]?[0-9]+")


@dataclass(frozen=True)
class SizeSet:
    """The allowed minibatch sizes, as inclusive ranges."""

    ranges: tuple[tuple[int, int], ...]

    @property
    def largest(self) -> int:
        return max(high for _, high in self.ranges)

    def fitting(self, available: int) -> int:
        """Return the largest allowed size up to `available`, or 0 if there is none."""
        sizes = (min(high, available) for low, high in self.ranges if low <= available)
        return max(sizes, default=0)


@dataclass(frozen=True)
class SizeRules:
    """Size sets by example size, in the order they were written."""

    rules: tuple[tuple[int, SizeSet], ...]

    def sizes_for(self, example_size: int) -> SizeSet:
        """Choose the rule with the nearest key; a tie goes to the one written first."""
        return min(self.rules, key=lambda rule: abs(rule[0] - example_size))[1]

    def allow_up_to(self, size: int) -> bool:
        """Tell whether examples of every width may form minibatches of any size up to `size`."""
        return all(sizes.fitting(n) == n for _, sizes in self.rules for n in range(1, size + 1))


def parse_size_rules(text: str) -> SizeRules:
    """Parse `set` or `key=set/key=set...`. Raise ValueError with the cause if it is neither."""
    if len(text) > MAX_RULE_LENGTH:
        raise ValueError(f"the rule is longer than {MAX_RULE_LENGTH} characters")
    if "=" not in text and "/" not in text:
        return SizeRules(((0, _parse_set(text)),))
    rules: dict[int, SizeSet] = {}
    for rule in text.split("/"):
        if rule.count("=") != 1:
            raise ValueError(f"{rule!r} should be a width, '=' and sizes, such as 300=1:16")
        width, sizes = rule.split("=")
        if _parse_integer(width) in rules:
            raise ValueError(f"the width {width} has two rules; keep one")
        rules[_parse_integer(width)] = _parse_set(sizes)
    return SizeRules(tuple(rules.items()))


def _parse_set(text: str) -> SizeSet:
    ranges = []
    for item in text.split(","):
        bounds = [_parse_integer(bound) for bound in item.split(":")]
        if len(bounds) > 2 or not 1 <= bounds[0] <= bounds[-1] <= MAX_MINIBATCH_SIZE:
            raise ValueError(
                f"{item!r} should be a size from 1 to {MAX_MINIBATCH_SIZE}, "
                "or a rising range such as 1:16"
            )
        ranges.append((bounds[0], bounds[-1]))
    return SizeSet(tuple(ranges))


def _parse_integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise ValueError(f"{text!r} is not a whole number; write sizes like 16, 1:16 or 8,16")
    return int(text)
