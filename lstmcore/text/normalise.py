"""The one form in which transcriptions are kept and compared."""

import re
import unicodedata

# Direction marks, embeddings and isolates, the zero-width space and the byte order mark.
# The joiners U+200C and U+200D are not here: they change how letters look.
_INVISIBLE = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


def clean(text: str) -> str:
    """Drop invisible marks, apply NFC and fold all white space into single inner spaces."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def dropped_marks(text: str) -> list[str]:
    """List the invisible marks that `clean` drops, one item for each occurrence."""
    return _INVISIBLE.findall(text)


def describe(characters: str) -> str:
    """Name characters for a message, so that invisible and look-alike ones can be told apart."""
    points = " ".join(f"U+{ord(character):04X}" for character in characters)
    return f"'{characters}' ({points})" if characters.isprintable() else points
