"""Remarks on the characters of the ground truth: those that are rare, and those spelt two ways."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lstmcore.corpus.checks import Line
from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.splitting import ROLES, TEST, TRAIN, VALIDATION
from lstmcore.text.look_alikes import LOOK_ALIKES
from lstmcore.text.normalise import describe

RARE_BELOW = 3

# Private-use characters of the Medieval Unicode Font Initiative, as Unicode spells them.
_MUFI = {
    **{"\ue42c": "a\u0364", "\ue644": "o\u0364", "\ue72b": "u\u0364", "\ueada": "ſt"},
    **{"\ueba2": "ſi", "\ueba6": "ſſ", "\ueba7": "ſſi", "\ueec4": "ck", "\ueec5": "ct"},
    **{"\ueedc": "tz", "\uf4f9": "ll", "\uf502": "ch", "\ufb05": "ſt"},
}
_FORM_TAGS = ("<isolated>", "<initial>", "<medial>", "<final>")


def character_remarks(
    lines: Sequence[tuple[Line, int]], rules: Mapping[str, str]
) -> Iterator[Fault]:
    """Remark on lines with their roles. `rules` are the replacements that are already made."""
    texts = [
        "\n".join(line.text for line, its in lines if its == role) for role in range(len(ROLES))
    ]
    counts = [Counter(text.replace("\n", "")) for text in texts]
    yield from _rare(lines, counts)
    everything = "\n".join(texts)
    pairs = dict(_two_spellings(sum(counts, Counter()), everything))
    earlier = {old: new.translate(str.maketrans(pairs)) for old, new in rules.items()}
    merged = ", ".join(f"{_quoted(old)}: {_quoted(new)}" for old, new in (earlier | pairs).items())
    remedy = (
        f"If the print has one sign for both, use one spelling: --set 'data.replace={{{merged}}}'"
    )
    for old, new in pairs.items():
        where = next(line.name for line, _ in lines if old in line.text)
        times = (counted(everything.count(spelling), "time") for spelling in (old, new))
        cause = f"{describe(old)} occurs {next(times)}, and {describe(new)} {next(times)}"
        yield Fault("two spellings", where, cause, remedy, rejected=False)


def _rare(lines: Sequence[tuple[Line, int]], counts: list[Counter[str]]) -> Iterator[Fault]:
    unseen = (counts[VALIDATION] + counts[TEST]).keys() - counts[TRAIN].keys()
    wanted = unseen | {letter for letter, n in counts[TRAIN].items() if n < RARE_BELOW}
    for line, _ in lines:
        for letter in sorted(wanted.intersection(line.text)):
            wanted.remove(letter)
            if letter in unseen:
                roles = " and ".join(ROLES[at] for at in (VALIDATION, TEST) if counts[at][letter])
                kind, cause = "character not in training", f"occurs only in {roles} lines"
            else:
                times = counted(counts[TRAIN][letter], "time")
                kind, cause = "rare character", f"occurs {times} in the training lines"
            remedy = "Correct it if it is a slip, or else add training lines that have it."
            yield Fault(kind, line.name, f"{describe(letter)} {cause}", remedy, False)


def _two_spellings(counts: Counter[str], everything: str) -> Iterator[tuple[str, str]]:
    """Yield each character that the texts also write in another way, with the better way."""
    for letter in sorted(counts):
        if (plain := _plain(letter)) != letter and plain in everything:
            yield letter, plain
    for alike in LOOK_ALIKES:
        commonest = max(alike.replace("\xad", ""), key=counts.__getitem__)
        if counts[commonest]:
            yield from ((one, commonest) for one in alike if one != commonest and counts[one])


def _plain(letter: str) -> str:
    """Spell a private character, a ligature or a positional form with ordinary letters."""
    is_form = "\ufb00" <= letter <= "\ufb06" or unicodedata.decomposition(letter).startswith(
        _FORM_TAGS
    )
    return _MUFI.get(letter) or (unicodedata.normalize("NFKC", letter) if is_form else letter)


def _quoted(text: str) -> str:
    """Write a YAML string that a shell passes on between single quotes."""
    escaped = (
        letter
        if letter.isascii() and letter.isprintable() and letter not in "\"'\\"
        else (f"\\u{ord(letter):04X}" if ord(letter) < 0x10000 else f"\\U{ord(letter):08X}")
        for letter in text
    )
    return f'"{"".join(escaped)}"'
