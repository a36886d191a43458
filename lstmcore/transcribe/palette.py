"""The characters that the page offers as buttons."""

import re
import sys
import unicodedata
from collections.abc import Iterable

from lstmcore.documents import Document
from lstmcore.report.differences import character_names, visible

MOST_ENTRIES = 60

# By the first word of the letters' Unicode names.
_BY_SCRIPT = {
    "LATIN": "ſ ⸗ \u0364 ꝛ ä ö ü ß „ “ ” ’ — é è ë ç æ œ \u0303 ⁊ ¶ §",
    "ARABIC": "، ؛ ؟ « » ء أ إ آ ة ى \u0651 \u064b \u200c",
    "HEBREW": "־ ׳ ״ ׃ \u05bc \u05bf װ ױ ײ",
    "CYRILLIC": "ѣ і ѳ ѵ ѡ ѧ ꙋ \u0301 \u0483 « » — №",
    "GREEK": "ϑ ϗ ϛ ϲ \u0313 \u0314 \u0342 \u0345 · ’ « »",
}
_FOR_ANY_SCRIPT = "“ ” ‘ ’ — … \u200c \u200d"
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4,6})", re.IGNORECASE)


def default_palette(texts: Iterable[str]) -> list[str]:
    """Offer what keyboards lack for the script in which most of these texts' letters are."""
    letters = filter(str.isalpha, "".join(texts))
    scripts = [unicodedata.name(letter, "?").split()[0] for letter in letters] or ["LATIN"]
    return _BY_SCRIPT.get(max(sorted(set(scripts)), key=scripts.count), _FOR_ANY_SCRIPT).split()


def parse_palette(typed: str) -> list[str]:
    """Split entries at spaces. U+017F stands for its character."""
    entries = _CODE_POINT.sub(_character, typed).split()
    return list(dict.fromkeys(entries))[:MOST_ENTRIES]


def described(entries: Iterable[str]) -> list[Document]:
    """Give each entry a face, a name, and a spelling that can be edited."""
    return [
        {
            "text": entry,
            "face": visible(entry),
            "name": character_names(entry),
            "spelling": entry if visible(entry) == entry else _code_points(entry),
        }
        for entry in entries
    ]


def _code_points(entry: str) -> str:
    return "".join(f"U+{ord(character):04X}" for character in entry)


def _character(match: re.Match[str]) -> str:
    number = int(match[1], 16)
    exists = number <= sys.maxunicode and unicodedata.category(chr(number)) not in ("Cs", "Cc")
    return chr(number) if exists else match[0]
