"""Probabilities for made-up lines."""

import numpy as np

from lstmcore.text.wordgraph import Dictionaries, WordGraph


def frames(codec, *steps):
    """One frame per step: a character, "_" for the blank, or a dict of their probabilities."""
    rows = np.full((len(steps), codec.classes), 1e-7, np.float32)
    for row, step in zip(rows, steps, strict=True):
        for symbol, probability in (step if isinstance(step, dict) else {step: 1.0}).items():
            row[code_of(codec, symbol)] = probability
    return rows


def code_of(codec, symbol):
    if isinstance(symbol, int):
        return symbol
    return codec.blank if symbol == "_" else codec.recoder.codes[codec.alphabet.ids[symbol]][0]


def spelt(codec, *steps):
    """Like `frames`, with a blank around each step; a string stands for all of its codes."""
    parts = [codec.encode(step).tolist() if isinstance(step, str) else [step] for step in steps]
    return frames(codec, "_", *[frame for part in parts for step in part for frame in (step, "_")])


def dictionaries(codec, **lists):
    """Make graphs from lists of strings, in which a space is the wildcard."""
    size = len(codec.alphabet)
    return Dictionaries(
        **{
            name: WordGraph.from_words([codec.alphabet.split(word) for word in words], size)
            for name, words in lists.items()
        }
    )
