"""Random text from patterns such as `#{5},#{3} m³`, for number and meter readers."""

import random
import re
import string

from lstmcore.errors import LstmcoreError
from lstmcore.text.normalise import clean

MAX_LENGTH = 500

_PART = re.compile(
    r"(?:(?P<digit>#|\\d)|\[(?P<set>(?:\\.|[^\]\\])+)\]|\\(?P<escaped>.)|(?P<plain>[^\[\]{}?\\]))"
    r"(?:\{(?P<least>[0-9]{1,4})(?:,(?P<most>[0-9]{1,4}))?\}|(?P<optional>\?))?"
)
_MEMBER = re.compile(r"(?P<digit>\\d)|\\?(?P<first>.)(?:-\\?(?P<last>.))?")


class Pattern:
    """A sequence of character sets, each with the least and most times it repeats."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._parts: list[tuple[str, int, int]] = []
        at = 0
        while at < len(source):
            found = _PART.match(source, at)
            if not found:
                raise self._error(f"position {at + 1} cannot be read")
            least = 0 if found["optional"] else int(found["least"] or 1)
            most = 1 if found["optional"] else int(found["most"] or least)
            if least > most:
                raise self._error(f"the count {{{least},{most}}} runs backwards")
            self._parts.append((self._characters(found), least, most))
            at = found.end()
        if sum(most for _, _, most in self._parts) > MAX_LENGTH:
            raise self._error(f"it gives more than {MAX_LENGTH} characters")
        if not any(least and clean(letters) == letters for letters, least, _ in self._parts):
            raise self._error("it can give an empty line")

    def sample(self, rng: random.Random) -> str:
        """Draw one text."""
        pieces = (
            "".join(rng.choices(letters, k=rng.randint(least, most)))
            for letters, least, most in self._parts
        )
        return clean("".join(pieces))

    def _characters(self, part: re.Match[str]) -> str:
        if not part["set"]:
            return string.digits if part["digit"] else part["escaped"] or part["plain"]
        letters = ""
        for member in _MEMBER.finditer(part["set"]):
            if member["digit"]:
                letters += string.digits
                continue
            points = range(ord(member["first"]), ord(member["last"] or member["first"]) + 1)
            if not points:
                raise self._error(f"the range {member[0]} runs backwards")
            letters += "".join(map(chr, points))
        return letters

    def _error(self, cause: str) -> LstmcoreError:
        return LstmcoreError(
            f"The pattern {self.source[:80]!r} is faulty: {cause}. Write # for a digit, [A-F] for "
            "one of a set, {3}, {2,5} or ? for repeats, and \\ before a sign meant as it is."
        )
