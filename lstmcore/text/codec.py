"""From text to the network's codes, and from decoded ids to the text that Tesseract prints."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lstmcore.text import bidi
from lstmcore.text.alphabet import LETTER, SPACE, UNSPACED_SCRIPTS, Alphabet, Unencodable
from lstmcore.text.normalise import describe
from lstmcore.text.recoder import MAX_CODES_PER_SYMBOL, Recoder

__all__ = ["Codec", "Unencodable", "Word"]

Ids = Sequence[int] | NDArray[np.integer]

# Tesseract takes these private-use characters for ligatures of its own, and prints the letters.
PRIVATE_LIGATURES = {"\ue003": "ct", "\ue006": "ſh", "\ue007": "ſi", "\ue008": "ſl", "\ue009": "ſſ"}

# What lstmtraining does to every transcription. We do it only where the alphabet forces us to.
_SUBSTITUTES = {"\u0640": "", "\ufb01": "fi", "\ufb02": "fl"}


class Word(NamedTuple):
    """A word as Tesseract prints it. It came from `ids[start:stop]`."""

    text: str
    start: int
    stop: int
    after_space: bool


@dataclass(frozen=True)
class Codec:
    """An alphabet with its codes. `preserve_spaces` is Tesseract's preserve_interword_spaces."""

    alphabet: Alphabet
    recoder: Recoder
    blank: int
    preserve_spaces: bool = False

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Codec:
        """Make the smallest codec that spells all of these clean texts."""
        empty = cls(Alphabet(), Recoder(((0,), (1,), (1,))), blank=1)
        return empty.extended(sorted(empty.missing(texts)))

    @property
    def classes(self) -> int:
        """The number of network outputs."""
        return self.recoder.classes

    @cached_property
    def symbols(self) -> list[str]:
        """The text of each id."""
        return [entry.text for entry in self.alphabet.entries]

    @cached_property
    def unspaced(self) -> list[bool]:
        """For each id, whether Tesseract makes it a word of its own outside the dictionary."""
        return [entry.script in UNSPACED_SCRIPTS for entry in self.alphabet.entries]

    @cached_property
    def bidirectional(self) -> bool:
        """Whether any symbol runs from right to left."""
        return "R" in self._classes

    def flaw(self) -> str | None:
        """Say why Tesseract would abort or misread with this codec, if it would."""
        codes, size = self.recoder.codes, len(self.alphabet)
        if self.symbols[:1] != [" "] or codes[:1] != ((0,),):
            return "the space must be the first symbol and have code 0"
        if len(set(self.symbols)) < size:
            return f"the alphabet has {describe(Counter(self.symbols).most_common(1)[0][0])} twice"
        if len(codes) < size or codes[size:] not in ((), ((self.blank,),)):
            return f"the recoder has {len(codes):,} entries for {size:,} symbols"
        if not all(0 < len(entry) <= MAX_CODES_PER_SYMBOL and min(entry) >= 0 for entry in codes):
            return f"each symbol needs 1 to {MAX_CODES_PER_SYMBOL} codes, none of them negative"
        in_text = any(self.blank in codes[id_] for id_ in self.alphabet.ids.values())
        if in_text or (self.blank,) not in codes:
            return f"code {self.blank} is named as the blank, but the recoder does not agree"
        return None

    def missing(self, texts: Iterable[str]) -> Counter[str]:
        """Count the characters of the texts that the alphabet cannot spell."""
        return Counter(character for text in texts for character in self.alphabet.missing(text))

    def extended(self, characters: Sequence[str]) -> Codec:
        """Add characters, keeping all ids and codes, and see that lines print as they are read."""
        recoder = self.recoder.extended(self.symbols, characters)
        grown = replace(self, alphabet=self.alphabet.extended(characters), recoder=recoder)
        return grown.with_exact_printing()

    def covering(self, texts: Sequence[str]) -> Codec:
        """Add the symbols that it takes to spell these clean texts."""
        grown = self.extended(self.alphabet.missing_conjuncts(texts))
        return grown.extended(sorted(grown.missing(texts)))

    def subset(self, texts: Iterable[str]) -> Codec:
        """Keep only the symbols that the texts use, in their old order."""
        used = {id_ for text in texts for id_ in self.alphabet.split(text)}
        kept = sorted(used.union(range(self.alphabet.reserved)))
        blank_entry = range(len(self.alphabet), len(self.recoder.codes))
        recoder, new_code = self.recoder.subset([*kept, *blank_entry])
        alphabet = self.alphabet.subset(kept)
        return replace(self, alphabet=alphabet, recoder=recoder, blank=new_code[self.blank])

    def with_exact_printing(self) -> Codec:
        """Return a codec whose words Tesseract prints whole and in order, in every kind of output.

        The unspaced scripts lose their names. preserve_interword_spaces would mend only plain text
        of the first language, and it puts spaces on the wrong side of right-to-left words.
        """
        entries = tuple(
            entry._replace(script="Common") if entry.script in UNSPACED_SCRIPTS else entry
            for entry in self.alphabet.redirected().entries
        )
        codec = replace(self, alphabet=Alphabet(entries))
        return replace(codec, preserve_spaces=self.preserve_spaces and not codec.bidirectional)

    def with_word_breaks(self) -> Codec | None:
        """For a language without spaces, return a codec with which dictionaries find its words.

        The price is that Tesseract cuts lines into these words and single characters.
        """
        named = self.alphabet.with_script_names()
        letters = Counter(entry.script for entry in named.entries if entry.properties & LETTER)
        unspaced = sum(letters[script] for script in UNSPACED_SCRIPTS - {"Hangul"})
        if self.bidirectional or unspaced <= letters["Hangul"] or 2 * unspaced < letters["Latin"]:
            return None
        return replace(self, alphabet=named, preserve_spaces=True)

    def visual_ids(self, text: str) -> list[int]:
        """Spell a clean text in reading order as ids from left to right."""
        try:
            ids = self.alphabet.split(text)
        except Unencodable as error:
            if not _SUBSTITUTES.keys() >= set(error.characters):
                raise
            changes = {ord(character): _SUBSTITUTES[character] for character in error.characters}
            ids = self.alphabet.split(" ".join(text.translate(changes).split()))
        if not self.bidirectional or "R" not in self._classes_of(ids):
            return ids
        # The page has one order, whatever directions a foreign alphabet gives its symbols.
        classes = bidi.classes_of((self.symbols[id_][0] for id_ in ids), bidi.is_arabic(set(text)))
        spans = self._spans(ids, [False] * len(ids))
        order = bidi.visual_order([classes[start:stop] for start, stop in spans])
        words = bidi.arrange([ids[start:stop] for start, stop in spans], order)
        return [id_ for word in words for id_ in (SPACE, *word)][1:]

    def encode(self, text: str) -> NDArray[np.int32]:
        """Spell a clean text in reading order as codes from left to right, without blanks."""
        codes = self.recoder.codes
        return np.array([code for id_ in self.visual_ids(text) for code in codes[id_]], np.int32)

    def text(self, ids: Ids, breaks: Sequence[bool] | None = None) -> str:
        """Return what Tesseract prints for ids from left to right, with white space folded."""
        if self._prints_in_order and (breaks is None or self.preserve_spaces):
            printed = self._printed
            line = "".join([printed[id_] for id_ in _as_list(ids)])
        else:
            line = "".join(" " * word.after_space + word.text for word in self.words(ids, breaks))
        return " ".join(line.split())

    def words(self, ids: Ids, breaks: Sequence[bool] | None = None) -> list[Word]:
        """Cut ids from left to right into Tesseract's words, and list these in reading order.

        `breaks` tells for each id whether a word starts there although no space precedes it.
        By default that is so beside every unspaced symbol, as it is without a dictionary.
        """
        ids = _as_list(ids)
        if breaks is None:
            alone = [self.unspaced[id_] for id_ in ids]
            breaks = [this or before for this, before in zip(alone, [False, *alone], strict=False)]
        spans = self._spans(ids, breaks)
        order = bidi.reading_order([self._classes_of(ids[start:stop]) for start, stop in spans])
        words: list[Word] = []
        for index, places in order:
            start, stop = spans[index]
            text = "".join([self._printed[ids[start + place]] for place in places])
            spaced = start > 0 and ids[start - 1] == SPACE if self.preserve_spaces else bool(words)
            words.append(Word(text, start, stop, spaced))
        return words

    def normed(self, ids: Ids) -> str:
        """Return what lstmeval prints: plain quotes and dashes, from left to right."""
        return "".join([self.alphabet.entries[id_].normed for id_ in _as_list(ids)])

    @cached_property
    def _printed(self) -> list[str]:
        return [PRIVATE_LIGATURES.get(symbol, symbol) for symbol in self.symbols]

    @cached_property
    def _prints_in_order(self) -> bool:
        return not self.bidirectional and (self.preserve_spaces or not any(self.unspaced))

    @cached_property
    def _classes(self) -> list[str]:
        return [bidi.class_letter(entry.direction) for entry in self.alphabet.entries]

    def _classes_of(self, ids: list[int]) -> str:
        classes = self._classes
        return "".join([classes[id_] for id_ in ids])

    @staticmethod
    def _spans(ids: list[int], breaks: Sequence[bool]) -> list[tuple[int, int]]:
        """Find the words. As in Tesseract, one space ends a word and a second starts the next."""
        spans, start = [], 0
        while start < len(ids):
            stop = start + 1
            while stop < len(ids) and ids[stop] != SPACE and not breaks[stop]:
                stop += 1
            if ids[stop - 1] != SPACE:
                spans.append((start, stop))
            start = stop + (stop < len(ids) and ids[stop] == SPACE)
        return spans


def _as_list(ids: Ids) -> list[int]:
    return ids.tolist() if isinstance(ids, np.ndarray) else list(ids)
