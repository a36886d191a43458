"""Where a reading departs from its transcription: marked pieces, confusions, characters."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import regex
from rapidfuzz.distance import Levenshtein

Piece = tuple[str, bool]
"""A run of text, and whether it differs from the other side."""

LONGEST_CONFUSION = 4
"""Longer differences are missing or misplaced words, which say nothing about letters."""


def marked(truth: str, text: str) -> tuple[list[Piece], list[Piece]]:
    """Cut both strings into equal and differing pieces, never between a letter and its marks."""
    truth_pieces, text_pieces = [], []
    for expected, found, differs in _runs(regex.findall(r"\X", truth), regex.findall(r"\X", text)):
        if expected:
            truth_pieces.append((expected, differs))
        if found:
            text_pieces.append((found, differs))
    return truth_pieces, text_pieces


def confusions(truths: Sequence[str], texts: Sequence[str]) -> Counter[tuple[str, str]]:
    """Count (expected, found) pairs. Neighbouring edits form one pair, as in `rn` for `m`."""
    return Counter(
        (expected, found)
        for truth, text in zip(truths, texts, strict=True)
        for expected, found, differs in _runs(truth, text)
        if differs and max(len(expected), len(found)) <= LONGEST_CONFUSION
    )


def missed_characters(truths: Sequence[str], texts: Sequence[str]) -> Counter[str]:
    """Count how often each character of the transcriptions was replaced or dropped."""
    return Counter(
        truth[edit.src_pos]
        for truth, text in zip(truths, texts, strict=True)
        for edit in Levenshtein.editops(truth, text)
        if edit.tag != "insert"
    )


def visible(text: str) -> str:
    """Spell a few characters so that spaces, lone marks and joiners can be seen."""
    shown = "".join(_visible_character(character) for character in text)
    return "◌" + shown if text and unicodedata.category(text[0]).startswith("M") else shown


def character_names(text: str) -> str:
    """Name each character, which tells look-alikes apart."""
    return ", ".join(
        f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip() for character in text
    )


def _visible_character(character: str) -> str:
    if character == " ":
        return "␣"
    if unicodedata.category(character) in ("Cc", "Cf"):
        return f"⟨{ord(character):04X}⟩"
    return character


def _runs(truth: Sequence[str], text: Sequence[str]) -> Iterator[tuple[str, str, bool]]:
    """Yield (part of truth, part of text, differs) along a cheapest alignment."""
    opcodes = Levenshtein.opcodes(truth, text)
    for differs, group in groupby(opcodes, key=lambda opcode: opcode.tag != "equal"):
        run = list(group)
        expected = truth[run[0].src_start : run[-1].src_end]
        found = text[run[0].dest_start : run[-1].dest_end]
        yield "".join(expected), "".join(found), differs
