"""Finding the parts of a long text that a page may show, in a time that its length hardly sets."""

import numpy as np

from lstmcore.pages.symbols import SPACE, Symbols, tidy

HYPHENS = "-‐⸗"
SHORT_TEXT = 6_000  # symbols; it is searched whole
GRAM = 8  # symbols
MAX_OCCURRENCES = 16  # A commoner gram tells nothing.
BIN = 100  # symbols
MIN_VOTES = 1.5
PADDING = 3  # bins
SPARE = 2  # An excerpt has at most this many times the bins that the page would fill.
_HASH_BASE = np.uint64(1_000_003)


class Book:
    """The text of one page or of many, in any order and with any of them missing.

    `hyphen` is the kind that it uses most.
    """

    def __init__(self, text: str) -> None:
        self.symbols = Symbols(tidy(text))
        self.hyphen = max(HYPHENS, key=text.count)
        if len(self.symbols) > SHORT_TEXT:
            hashes, places = _grams(self.symbols)
            order = hashes.argsort()
            self._hashes, self._places = hashes[order], places[order]

    def excerpt(self, reading: str) -> Symbols:
        """Return the stretches that share rare grams with a page's reading, with room around."""
        whole = self.symbols
        if len(whole) <= SHORT_TEXT:
            return whole
        bins, votes = self._votes(_grams(Symbols(reading))[0])
        best = np.argsort(-votes, kind="stable")[: SPARE * len(reading) // BIN + 1]
        chosen = bins[best[votes[best] >= MIN_VOTES]]
        padded = np.unique(chosen[:, None] + np.arange(-PADDING, PADDING + 1))
        runs = np.split(padded, np.flatnonzero(np.diff(padded) > 1) + 1) if len(padded) else []
        spans = (np.clip([run[0] * BIN, (run[-1] + 1) * BIN], 0, len(whole)) for run in runs)
        return Symbols(tidy("\n".join(whole.between(*span) for span in spans)))

    def _votes(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Share each gram's vote among the bins that hold it."""
        firsts = self._hashes.searchsorted(hashes)
        counts = self._hashes.searchsorted(hashes, "right") - firsts
        firsts, counts = firsts[counts <= MAX_OCCURRENCES], counts[counts <= MAX_OCCURRENCES]
        hits = np.repeat(firsts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        bins, which = np.unique(self._places[hits] // BIN, return_inverse=True)
        return bins, np.bincount(which, 1 / np.repeat(counts, counts), len(bins))


def _grams(symbols: Symbols) -> tuple[np.ndarray, np.ndarray]:
    """Hash each run of GRAM symbols, spaces aside, and tell where it begins."""
    places = np.flatnonzero(symbols.codes != SPACE)
    codes, count = symbols.codes[places].astype(np.uint64), max(len(places) - GRAM + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for step in range(GRAM):
        hashes = hashes * _HASH_BASE + codes[step : step + count]
    return hashes, places[:count]
