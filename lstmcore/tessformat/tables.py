"""The unicharset, the recoder and the word graphs as bytes."""

import numpy as np

from lstmcore.tessformat.binary import Reader, pack
from lstmcore.text.alphabet import SPACE, Alphabet, Entry
from lstmcore.text.recoder import MAX_CODES_PER_SYMBOL, Recoder
from lstmcore.text.wordgraph import WordGraph

MAX_SYMBOLS = 200_000
_MAX_LINE = 4_096
_GLYPH_METRICS = "0,255,0,255,0,0,0,0,0,0"  # Only the legacy engine uses them.
_GRAPH_MAGIC = 42


def read_alphabet(reader: Reader) -> Alphabet:
    """Read a unicharset in any of its long and short forms."""
    try:
        size = int(reader.line(_MAX_LINE))
        if not 0 < size <= MAX_SYMBOLS:
            raise ValueError(size)
        return Alphabet(tuple(_entry(reader.line(_MAX_LINE), id_) for id_ in range(size)))
    except (ValueError, IndexError) as error:
        raise reader.fault("a line is missing or cannot be understood") from error


def _entry(line: str, id_: int) -> Entry:
    text, properties, *rest = filter(None, line.partition("\t")[0].split(" "))
    if rest and "," in rest[0]:
        del rest[0]
    defaults = ["NULL", str(id_), "0", str(id_), text]
    script, other_case, direction, mirror, normed = rest[:5] + defaults[len(rest) :]
    if text == "NULL":
        text = normed = " "
    bits = int(properties, 16) & 0xFF
    return Entry(text, bits, script, int(other_case), int(direction), int(mirror), normed)


def alphabet_lines(alphabet: Alphabet) -> list[bytes]:
    """Write the unicharset's line for each symbol."""
    lines = [
        f"{entry.text} {entry.properties:x} {_GLYPH_METRICS} {entry.script} {entry.other_case} "
        f"{entry.direction} {entry.mirror} {entry.normed}\n"
        for entry in alphabet.entries
    ]
    lines[SPACE] = "NULL 0 Common 0\n"
    return [line.encode() for line in lines]


def pack_alphabet(alphabet: Alphabet) -> bytes:
    return b"%d\n" % len(alphabet) + b"".join(alphabet_lines(alphabet))


def read_recoder(reader: Reader) -> Recoder:
    size = reader.count()
    if not 0 < size <= MAX_SYMBOLS + 1:
        raise reader.fault(f"{size:,} entries")
    codes = []
    for _ in range(size):
        _, length = reader.fields("bi")
        if not 0 < length <= MAX_CODES_PER_SYMBOL:
            raise reader.fault(f"a symbol with {length:,} codes")
        codes.append(reader.fields("i" * length))
    return Recoder(tuple(codes))


def pack_recoder(recoder: Recoder) -> bytes:
    entries = (pack(f"bi{len(codes)}i", 1, len(codes), *codes) for codes in recoder.codes)
    return pack("I", len(recoder.codes)) + b"".join(entries)


def read_graph(reader: Reader) -> WordGraph | None:
    """Read a DAWG. One without edges is as good as none."""
    magic, alphabet_size = reader.fields("hi")
    if magic != _GRAPH_MAGIC or not 0 < alphabet_size <= MAX_SYMBOLS:
        raise reader.fault("a wrong header")
    edges = reader.vector("<u8").astype(np.uint64)  # The copy is aligned, as kernels need.
    return WordGraph(edges, alphabet_size) if len(edges) else None


def pack_graph(graph: WordGraph) -> bytes:
    header = pack("hii", _GRAPH_MAGIC, graph.alphabet_size, len(graph.edges))
    return header + graph.edges.astype("<u8").tobytes()
