"""The recoder: the network outputs (codes) that spell each symbol of the alphabet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

MAX_CODES_PER_SYMBOL = 9

_FIRST_SYLLABLE, _LAST_SYLLABLE = "\uac00", "\ud7a3"
_VOWELS, _TAILS = 21, 28


@dataclass(frozen=True)
class Recoder:
    """Codes by id. The table is not prefix-free, and may end with an extra entry for the blank."""

    codes: tuple[tuple[int, ...], ...]

    @cached_property
    def classes(self) -> int:
        """The number of network outputs."""
        return max(map(max, self.codes)) + 1

    def extended(self, symbols: Sequence[str], added: Sequence[str]) -> Recoder:
        """Give codes to `added`, which follow the alphabet's `symbols`; old codes stay.

        A Hangul syllable is spelt by its three jamo, with the codes that these already have.
        Any other character gets one new code.
        """
        fresh = count(self.classes)
        jamo_codes: dict[tuple[int, int], int] = {}
        for symbol, codes in zip(symbols, self.codes, strict=False):
            if len(codes) == len(jamo := _jamo(symbol)):
                jamo_codes.update(zip(jamo, codes, strict=True))
        table = list(self.codes[: len(symbols)])
        taken = set(table)
        for symbol in added:
            for part in _jamo(symbol):
                if part not in jamo_codes:
                    jamo_codes[part] = next(fresh)
            codes = tuple(jamo_codes[part] for part in _jamo(symbol))
            table.append(codes if codes and codes not in taken else (next(fresh),))
            taken.add(table[-1])
        return Recoder((*table, *self.codes[len(symbols) :]))

    def subset(self, kept: Sequence[int]) -> tuple[Recoder, dict[int, int]]:
        """Keep the given entries and close the gaps; also return the new number of each code."""
        used = sorted({code for id_ in kept for code in self.codes[id_]})
        new_code = {old: new for new, old in enumerate(used)}
        table = (tuple(new_code[code] for code in self.codes[id_]) for id_ in kept)
        return Recoder(tuple(table)), new_code


def _jamo(symbol: str) -> tuple[tuple[int, int], ...]:
    """Return (position, number) for the lead, vowel and tail of a Hangul syllable, else nothing."""
    if len(symbol) != 1 or not _FIRST_SYLLABLE <= symbol <= _LAST_SYLLABLE:
        return ()
    rest, tail = divmod(ord(symbol) - ord(_FIRST_SYLLABLE), _TAILS)
    return tuple(enumerate((*divmod(rest, _VOWELS), tail)))
