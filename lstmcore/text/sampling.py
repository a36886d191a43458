"""Random text in a model's own language, from its dictionaries and its alphabet."""

import random
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from lstmcore.text.alphabet import DIGIT, LETTER, SPACE
from lstmcore.text.codec import Codec
from lstmcore.text.normalise import clean
from lstmcore.text.wordgraph import LAST_EDGE, WILDCARD, WORD_END, Dictionaries, WordGraph

# Shares of the words. Dictionaries have far more capitals than running text has.
NUMBERS, PUNCTUATED, ANY_SYMBOL, LOWERED = 0.08, 0.1, 0.1, 0.55
# An edge is taken by its number of words to this power. Below 1 that favours short words, as
# running text does.
BREADTH = 0.6
MAX_WORD_LENGTH = 30

# Letters of the Arabic and Hebrew scripts that mostly begin a word, and those that end one.
FIRST_LETTERS, LAST_LETTERS = tuple("آ"), tuple("ةىےںךםןףץ")
WORDS_FOR_ORDER = 1000


class Walker:
    """Draws words from a graph."""

    def __init__(self, graph: WordGraph) -> None:
        self._ids, flags, self._following = graph.unpack()
        self._ends = (flags & WORD_END) > 0
        lasts = np.flatnonzero(flags & LAST_EDGE)
        self._stops = lasts[lasts.searchsorted(np.arange(len(flags)))] + 1
        inner = self._following > 0
        firsts, stops = self._following[inner], self._stops[self._following[inner]]
        self._below = np.zeros(len(flags))  # the words that go on after each edge
        for _ in range(MAX_WORD_LENGTH // 2):
            totals = np.append(0, np.cumsum(self._below + self._ends))
            self._below[inner] = (totals[stops] - totals[firsts]).clip(0)

    def word(self, rng: random.Random) -> list[int]:
        ids: list[int] = []
        node = 0
        while len(ids) < MAX_WORD_LENGTH:
            edges = slice(node, self._stops[node])
            weights = (self._below[edges] + self._ends[edges]).clip(1) ** BREADTH
            (edge,) = rng.choices(range(edges.start, edges.stop), weights.tolist())
            ids.append(int(self._ids[edge]))
            node = self._following[edge]
            if not node or (self._ends[edge] and rng.random() < self._stopping(edge)):
                break
        return ids

    def _stopping(self, edge: int) -> float:
        return 1 / (1 + self._below[edge] ** (BREADTH / 2))


def is_in_reading_order(codec: Codec, dictionaries: Dictionaries) -> bool:
    """Tell whether right-to-left words are stored as in the stock models, and not as printed."""
    if not (codec.bidirectional and dictionaries.words):
        return False
    words = list(islice(random_words(codec, dictionaries, 0, True), WORDS_FOR_ORDER))
    forwards, backwards = (
        sum(word.startswith(first) + word.endswith(last) for word in words)
        for first, last in ((FIRST_LETTERS, LAST_LETTERS), (LAST_LETTERS, FIRST_LETTERS))
    )
    return forwards >= backwards


def random_words(
    codec: Codec, dictionaries: Dictionaries, seed: int, reading_order: bool = False
) -> Iterator[str]:
    """Yield words, numbers and punctuation without end, and in time every symbol.

    Graphs should run from left to right, but those of the stock models are in `reading_order`.
    """
    rng, entries = random.Random(seed), codec.alphabet.entries
    symbols = [id_ for id_ in codec.alphabet.ids.values() if id_ != SPACE]
    digits = [id_ for id_ in symbols if entries[id_].properties & DIGIT]
    letters = [id_ for id_ in symbols if entries[id_].properties & LETTER] or symbols
    stops = [sign for sign in ",.،" if sign in codec.alphabet.ids]
    walkers = {name: Walker(graph) for name, graph in dictionaries.items()}
    every_symbol = cycle(rng.sample(symbols, len(symbols)))
    while True:
        if digits and rng.random() < NUMBERS:
            plain = "numbers" not in walkers or rng.random() < 0.5
            form = [WILDCARD] * rng.randint(1, 4) if plain else walkers["numbers"].word(rng)
            ids = [id_ or rng.choice(digits) for id_ in form]
        elif "words" in walkers:
            ids = walkers["words"].word(rng)
        else:
            ids = rng.choices(letters, k=rng.randint(1, 7))
        if rng.random() < ANY_SYMBOL:
            ids.insert(rng.choice([0, len(ids)]), next(every_symbol))
        elif "punctuation" in walkers and rng.random() < PUNCTUATED:
            form = walkers["punctuation"].word(rng)
            ids = [each for id_ in form for each in ([id_] if id_ else ids)]
        word = "".join([codec.symbols[id_] for id_ in ids]) if reading_order else codec.text(ids)
        if rng.random() < LOWERED and not codec.alphabet.missing(word.lower()):
            word = word.lower()
        if stops and rng.random() < PUNCTUATED:
            word += rng.choice(stops)
        yield clean(word)
