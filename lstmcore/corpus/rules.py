"""The user's replacements and exclusions, which apply to lines as they are read."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.records import Found, Sheet, Single
from lstmcore.text.normalise import clean, describe

if TYPE_CHECKING:
    from lstmcore.config.data import DataSettings

_Rule = tuple[str, str]
"""A setting, and one of its values."""


class Rules:
    """Applies the rules, and counts the lines that each has met."""

    def __init__(
        self,
        replace: Mapping[str, str] | None = None,
        names: Iterable[str] = (),
        texts: Iterable[str] = (),
        patterns: Iterable[str] = (),
    ) -> None:
        self._replace = {_nfc(old): new for old, new in (replace or {}).items()}
        longest_first = sorted(self._replace, key=len, reverse=True)
        self._replaced = re.compile("|".join(map(re.escape, longest_first)))
        self._names = {("data.exclude_names", name): _name_pattern(name) for name in names}
        # One search rules out most lines, however many names there are.
        self._any_name = re.compile("|".join(f"(?:{one})" for one in self._names.values()))
        self._texts = {
            **{("data.exclude_texts", text): re.compile(re.escape(_nfc(text))) for text in texts},
            **{("data.exclude_patterns", one): re.compile(_nfc(one)) for one in patterns},
        }
        self._met: Counter[_Rule] = Counter()

    @classmethod
    def of(cls, data: DataSettings) -> Rules:
        """Take the rules of the settings."""
        return cls(data.replace, data.exclude_names, data.exclude_texts, data.exclude_patterns)

    def apply(self, stream: Iterable[Found], source: Path) -> Iterator[Found]:
        """Leave out the excluded lines of a source with their faults, and rewrite the others."""
        if not (self._replace or self._names or self._texts):
            yield from stream
            return
        above = _nfc(os.path.abspath(source / os.pardir))  # noqa: PTH100
        for found in stream:
            if isinstance(found, Sheet):
                regions = [
                    region._replace(text=self.rewritten(region.text))
                    for region in found.regions
                    if not self._excludes(above, [region.where, found.image], region.text)
                ]
                yield from [found._replace(regions=regions)] if regions else []
            elif isinstance(found, Single):
                names = (
                    [found.where, found.image] if isinstance(found.image, str) else [found.where]
                )
                if not self._excludes(above, names, found.text):
                    yield found._replace(text=self.rewritten(found.text))
            elif not self._excludes(above, [found.where], None, found.lines * found.rejected):
                yield found

    def account(self) -> Iterator[Fault]:
        """Tell what each rule has done."""
        for rule in (*self._names, *self._texts):
            setting, value = rule
            if self._met[rule]:
                cause, remedy = f"{value!r} matches", "Nothing to do, if that is meant."
                yield Fault("excluded", setting, cause, remedy, lines=self._met[rule])
            elif rule not in self._met:
                yield _unused(setting, repr(value))
        for old, new in self._replace.items():
            if lines := self._met["data.replace", old]:
                change = f"becomes {describe(new)}" if new else "is deleted"
                cause = f"{describe(old)} {change} in {counted(lines, 'line')}"
                remedy = "Nothing to do: your files stay as they are."
                yield Fault("replaced", "data.replace", cause, remedy, rejected=False)
            else:
                yield _unused("data.replace", describe(old))

    def _excludes(self, above: str, names: list[str], text: str | None, lines: int = 1) -> bool:
        rule = self._by_name(above, names) if self._names else None
        if not rule and text is not None and self._texts:
            text = clean(text)
            rule = next((rule for rule, one in self._texts.items() if one.search(text)), None)
        if rule:
            self._met[rule] += lines
        return bool(rule)

    def _by_name(self, above: str, names: list[str]) -> _Rule | None:
        """Find a rule that names a line. The folders above its source are no part of its name."""
        for name in names:
            path = _nfc(os.path.abspath(name))  # noqa: PTH100
            if not self._any_name.search(path):
                continue
            start = len(os.path.commonpath([above, path]))
            for rule, pattern in self._names.items():
                if any(found.end() > start for found in re.finditer(pattern, path)):
                    return rule
        return None

    def rewritten(self, text: str) -> str:
        """Make the replacements in one text."""
        if not self._replace:
            return text
        # Spaces are folded first, but the rows stay apart so that two of them are still noticed.
        rows = "\n".join(map(clean, text.splitlines()))
        met = set(self._replaced.findall(rows))
        self._met.update(("data.replace", old) for old in met)
        return self._replaced.sub(lambda old: self._replace[old[0]], rows) if met else text


def _name_pattern(name: str) -> str:
    """Match whole parts of a path. Suffixes, and a line's id or row, may follow."""
    parts = _nfc(os.path.normpath(name)).lstrip("/")
    pattern = re.escape(parts).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
    return rf"/{pattern}(?=$|[/#:]|(?:\.[A-Za-z][A-Za-z0-9]*)+(?:$|[#:]))"


def _unused(setting: str, value: str) -> Fault:
    return Fault(
        "unused setting", setting, f"{value} matches no line", "Check its spelling.", False
    )


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
