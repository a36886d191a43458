"""The alphabet: Tesseract's unicharset, a list of symbols with their properties."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lstmcore.errors import LstmcoreError
from lstmcore.text.bidi import class_letter, direction_of, is_arabic
from lstmcore.text.normalise import describe

SPACE = 0
LETTER, LOWER, UPPER, DIGIT, PUNCTUATION = 1, 2, 4, 8, 16

# Tesseract makes a word of each symbol of these scripts, and of symbols without a script.
UNSPACED_SCRIPTS = frozenset({"Han", "Hangul", "Hiragana", "Katakana", "Thai", "NULL"})

_VIRAMA = 9  # Unicode's combining class of the signs that join consonants.

_NORMED = str.maketrans(
    dict.fromkeys("‐‑‒–—―⁻₋−﹘﹣－", "-")
    | dict.fromkeys("`‘’‚‛′「＇", "'")
    | dict.fromkeys("“”‟″〝〞＂", '"')
)


class Entry(NamedTuple):
    """One symbol. `other_case` and `mirror` are ids; `direction` indexes `bidi.DIRECTIONS`."""

    text: str
    properties: int
    script: str
    other_case: int
    direction: int
    mirror: int
    normed: str

    @property
    def misdirected(self) -> bool:
        """Whether `direction` and Unicode disagree on running from right to left."""
        true_class = class_letter(direction_of(self.text[0]))
        return (class_letter(self.direction) == "R") != (true_class == "R")


# Every stock alphabet starts with the space and two placeholders that are never printed.
_RESERVED = (
    Entry(" ", 0, "Common", 0, 0, 0, " "),
    Entry("Joined", 7, "Latin", 1, 0, 1, "Joined"),
    Entry("|Broken|0|1", 15, "Common", 2, 10, 2, "|Broken|0|1"),
)


class Unencodable(LstmcoreError):
    """A text has characters that the alphabet lacks."""

    def __init__(self, characters: Sequence[str]) -> None:
        super().__init__(characters)
        self.characters = tuple(dict.fromkeys(characters))

    def __str__(self) -> str:
        return f"the model's alphabet lacks {', '.join(map(describe, self.characters))}"


@dataclass(frozen=True)
class Alphabet:
    """Symbols by id. A symbol is one character or, in some stock models, a cluster of them."""

    entries: tuple[Entry, ...] = _RESERVED

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def reserved(self) -> int:
        """The number of leading ids that are the space and the placeholders."""
        leading = [entry.text for entry in self.entries[: len(_RESERVED)]]
        return len(_RESERVED) if leading == [entry.text for entry in _RESERVED] else 1

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each symbol that a text may contain."""
        symbols = enumerate(self.entries[self.reserved :], self.reserved)
        return {" ": SPACE} | {entry.text: id_ for id_, entry in symbols}

    def split(self, text: str) -> list[int]:
        """Spell a text as ids, in the same order, or raise `Unencodable`.

        The longest symbol wins, so that a trained cluster stays in use when its parts are added.
        """
        ids = self.ids
        try:
            return [ids[part] for part in (self._symbol.findall(text) if self._clusters else text)]
        except KeyError:
            parts = self._best_parts(text)
        if lacking := [part for part in parts if part not in ids]:
            raise Unencodable(lacking)
        return [ids[part] for part in parts]

    def missing(self, text: str) -> list[str]:
        """List the fewest characters of a text that cannot be spelt, repeats included."""
        if self.ids.keys() >= set(text):
            return []
        parts = self._best_parts(text) if self._clusters else text
        return [part for part in parts if part not in self.ids]

    def missing_conjuncts(self, texts: Iterable[str]) -> list[str]:
        """List new pairs of a virama and a letter, if the alphabet spells such pairs as one symbol.

        A network that has learnt one output for each conjunct is slow to learn two for a new one.
        """
        pairs = [text for text in self._clusters if len(text) == 2 and text[1].isalpha()]
        viramas = "".join({text[0] for text in pairs if unicodedata.combining(text[0]) == _VIRAMA})
        if not viramas:
            return []
        found = {pair for text in texts for pair in re.findall(f"[{viramas}].", text)}
        return sorted(pair for pair in found - self.ids.keys() if pair[1].isalpha())

    def extended(self, characters: Iterable[str]) -> Alphabet:
        """Append characters with their Unicode properties. Old ids stay."""
        added = (_new_entry(text, id_) for id_, text in enumerate(characters, len(self)))
        return Alphabet((*self.entries, *added))

    def redirected(self) -> Alphabet:
        """Give each symbol the direction with which Tesseract prints it in its place."""
        reserved, symbols = self.entries[: self.reserved], self.entries[self.reserved :]
        arabic = is_arabic(entry.text[0] for entry in symbols)

        def corrected(entry: Entry) -> Entry:
            direction = direction_of(entry.text[0], arabic)
            # A cluster's first character need not have the direction of the whole.
            wrong = len(entry.text) == 1 or entry.misdirected
            return entry._replace(direction=direction) if wrong else entry

        return Alphabet((*reserved, *map(corrected, symbols)))

    def with_script_names(self) -> Alphabet:
        """Give each symbol the script that Unicode names for it."""
        reserved, symbols = self.entries[: self.reserved], self.entries[self.reserved :]
        named = (entry._replace(script=_script_of(entry.text[0])) for entry in symbols)
        return Alphabet((*reserved, *named))

    def subset(self, kept: Sequence[int]) -> Alphabet:
        """Keep the given ids, renumbered in that order."""
        new_id = {old: new for new, old in enumerate(kept)}
        return Alphabet(
            tuple(
                entry._replace(
                    other_case=new_id.get(entry.other_case, id_),
                    mirror=new_id.get(entry.mirror, id_),
                )
                for id_, entry in enumerate(self.entries[old] for old in kept)
            )
        )

    @cached_property
    def _clusters(self) -> list[str]:
        return sorted((text for text in self.ids if len(text) > 1), key=len, reverse=True)

    @cached_property
    def _symbol(self) -> re.Pattern[str]:
        return re.compile("|".join([*map(re.escape, self._clusters), "."]), re.DOTALL)

    def _best_parts(self, text: str) -> list[str]:
        """Cut a text into symbols and as few unknown characters as possible."""
        longest = len(self._clusters[0]) if self._clusters else 1
        unknown = [0] * (len(text) + 1)
        ends = [0] * len(text)
        for start in reversed(range(len(text))):
            unknown[start], ends[start] = unknown[start + 1] + 1, start + 1
            for end in range(start + 1, min(start + longest, len(text)) + 1):
                if unknown[end] <= unknown[start] and text[start:end] in self.ids:
                    unknown[start], ends[start] = unknown[end], end
        parts, start = [], 0
        while start < len(text):
            parts.append(text[start : ends[start]])
            start = ends[start]
        return parts


def _script_of(character: str) -> str:
    from fontTools import unicodedata as scripts  # Recognition never needs these tables.

    return scripts.script_name(scripts.script(character), "Unknown").replace(" ", "_")


def _new_entry(text: str, id_: int) -> Entry:
    character = text[0]
    category = unicodedata.category(character)
    properties = {"L": LETTER, "P": PUNCTUATION}.get(category[0], 0)
    properties |= {"Ll": LOWER, "Lu": UPPER, "Nd": DIGIT}.get(category, 0)
    script, normed = _script_of(character), text.translate(_NORMED)
    return Entry(text, properties, script, id_, direction_of(character), id_, normed)
