"""Users' lists of words, number patterns and punctuation patterns, made into word graphs."""

import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text
from lstmcore.text.alphabet import Unencodable
from lstmcore.text.bidi import class_letter
from lstmcore.text.codec import Codec
from lstmcore.text.normalise import clean, describe
from lstmcore.text.wordgraph import WordGraph

logger = logging.getLogger(__name__)

MAX_LIST_BYTES = 2**26
MAX_ENTRY_LENGTH = 200
_CHARACTERS_SHOWN = 10


def word_graph(path: Path, codec: Codec) -> WordGraph:
    """Build a graph of the words in a file, each in the order in which the network sees it."""
    return _graph(path, clean(read_text(path, MAX_LIST_BYTES)).split(), codec.visual_ids, codec)


def number_graph(path: Path, codec: Codec) -> WordGraph:
    """Build a graph of patterns in which a space, or any digit, stands for a digit."""
    patterns = [re.sub(r"\d", " ", pattern) for pattern in _patterns(path)]
    return _graph(path, patterns, codec.alphabet.split, codec)


def punctuation_graph(path: Path, codec: Codec) -> WordGraph:
    """Build a graph of patterns in which a space stands for a word or a number."""
    alphabet = codec.alphabet
    classes = [class_letter(entry.direction) for entry in alphabet.entries[alphabet.reserved :]]
    step = -1 if classes.count("R") > classes.count("L") else 1
    # The pattern of a bare word is one space, which editors like to remove.
    patterns = [" ", *patterns] if (patterns := _patterns(path)) else []
    return _graph(path, patterns, lambda pattern: alphabet.split(pattern)[::step], codec)


def _patterns(path: Path) -> list[str]:
    lines = read_text(path, MAX_LIST_BYTES).splitlines()
    return [pattern for line in lines if (pattern := " ".join(map(clean, re.split(r"\s", line))))]


def _graph(
    path: Path, entries: Iterable[str], spell: Callable[[str], list[int]], codec: Codec
) -> WordGraph:
    distinct = dict.fromkeys(entries)
    spelt, lacking = [], set[str]()
    for entry in distinct:
        if len(entry) > MAX_ENTRY_LENGTH:
            raise LstmcoreError(
                f"{path}: the entry that starts {entry[:20]!r} is longer than "
                f"{MAX_ENTRY_LENGTH} characters. Put one entry on each line."
            )
        try:
            spelt.append(spell(entry))
        except Unencodable as error:
            lacking.update(error.characters)
    shown = ", ".join(map(describe, sorted(lacking)[:_CHARACTERS_SHOWN]))
    graph = WordGraph.from_words(spelt, len(codec.alphabet))
    if graph is None:
        cause = f"every entry needs characters that the model lacks, such as {shown}"
        raise LstmcoreError(
            f"{path}: {cause if lacking else 'the list is empty'}. "
            "Give a UTF-8 list in the script of the ground truth."
        )
    logger.info("%s: %s entries make a dictionary.", path, f"{len(spelt):,}")
    if lacking:
        left_out = f"{len(distinct) - len(spelt):,}"
        message = "%s: %s entries are left out for characters that the model lacks, such as %s."
        logger.warning(message, path, left_out, shown)
    return graph
