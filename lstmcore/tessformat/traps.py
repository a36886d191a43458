"""What stock Tesseract would load without a word and then misread, or abort on.

The writer derives flags, depths and matrix modes from the model, so those cannot be wrong, and a
`Network` is sound once built. What is left to check is here and in `Model.flaw`.
"""

import logging
import re

from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.network.network import MAX_VARIABLE_HEIGHT, Network
from lstmcore.tessformat.tables import MAX_SYMBOLS, alphabet_lines
from lstmcore.text.alphabet import Entry
from lstmcore.text.codec import PRIVATE_LIGATURES, Codec
from lstmcore.text.normalise import describe

logger = logging.getLogger(__name__)

MAX_SYMBOL_BYTES = 30
MAX_LINE_BYTES = 255
_SEPARATOR = re.compile(r"[\s\0]", re.ASCII)


def check_exportable(model: Model, context: str) -> None:
    """Refuse a model that Tesseract cannot use, and warn of symbols that it prints otherwise."""
    obstacle = model.network.int8_obstacle if model.quantised else None
    if (
        trap := model.flaw()
        or obstacle
        or network_trap(model.network)
        or alphabet_trap(model.codec)
    ):
        raise LstmcoreError(f"{context}, because Tesseract could not use it: {trap}.")
    for warning in misprints(model.codec):
        logger.warning(warning)


def network_trap(network: Network) -> str | None:
    """Say why Tesseract would print nothing for every line, if it would."""
    source = network.input
    rows = source.depth if source.height == 1 else source.height or MAX_VARIABLE_HEIGHT
    if network.x_reduction <= rows:
        return None
    return (
        f"the layers shrink the width {network.x_reduction} times, and Tesseract skips lines that "
        f"are fewer pixels high than that; pool less along x or raise the height from {rows}"
    )


def alphabet_trap(codec: Codec) -> str | None:
    """Say why the alphabet cannot be given to Tesseract, if it cannot."""
    alphabet = codec.alphabet
    if len(alphabet) > MAX_SYMBOLS:
        return f"the alphabet has more than {MAX_SYMBOLS:,} symbols"
    lines = alphabet_lines(alphabet)
    for id_ in range(alphabet.reserved, len(alphabet)):
        entry = alphabet.entries[id_]
        if trap := _entry_trap(entry, lines[id_], codec.preserve_spaces):
            return f"the symbol {describe(entry.text)} {trap}"
    return None


def misprints(codec: Codec) -> list[str]:
    """Describe each symbol that can never reach Tesseract's output as it is."""
    messages = [
        f"Tesseract prints {describe(symbol)} as '{letters}'. "
        "Use another private-use character in the transcriptions."
        for symbol, letters in PRIVATE_LIGATURES.items()
        if symbol in codec.alphabet.ids
    ]
    # Of symbols with the same codes, Tesseract always takes the last.
    printed = {codec.recoder.codes[id_]: symbol for symbol, id_ in codec.alphabet.ids.items()}
    for symbol, id_ in codec.alphabet.ids.items():
        if (other := printed[codec.recoder.codes[id_]]) != symbol:
            messages.append(
                f"Tesseract prints {describe(symbol)} as {describe(other)}, "
                "because the recoder gives both the same codes."
            )
    return messages


def _entry_trap(entry: Entry, line: bytes, preserve_spaces: bool) -> str | None:
    if len(entry.text.encode()) > MAX_SYMBOL_BYTES:
        return f"is longer than {MAX_SYMBOL_BYTES} bytes"
    if entry.text in ("", "NULL") or _SEPARATOR.search(entry.text + entry.script + entry.normed):
        return "cannot stand in a unicharset; remove it from the transcriptions"
    if len(line) > MAX_LINE_BYTES:
        return f"has a unicharset line of more than {MAX_LINE_BYTES} bytes"
    if not entry.script or (entry.script == "NULL" and not preserve_spaces):
        return "has no script, so a space would follow it everywhere"
    if entry.misdirected:
        return "has the wrong direction, so its words would be printed backwards"
    return None
