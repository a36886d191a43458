"""Finding lines that are given more than once, so that each counts once.

Two lines are one if they have the same pixels, or overlap on the same page image. Otherwise their
texts and their ink must agree, and there must be a further sign: the same words are often set
twice in the same type, as in a running head.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from lstmcore.corpus.checks import Line
from lstmcore.corpus.faults import Fault, counted, printable
from lstmcore.corpus.filenames import stem_of
from lstmcore.corpus.pool import map_in_order
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.shapes import Ink, ink_of
from lstmcore.corpus.sources import LINES_PER_PROCESS, LINES_PER_TASK
from lstmcore.errors import LstmcoreError
from lstmcore.images.decode import read_image

MIN_OVERLAP = 0.5  # of the area that two boxes cover together
# The ink of cut, scaled or binarised copies correlates by about 0.99, and others by under 0.5.
MIN_CORRELATION = 0.55
MIN_CORRELATION_IF_CORRECTED = 0.9
MIN_TEXT_RATIO = 85  # percent, for a copy that was corrected later
LONG_TEXT = 20
# A line is compared with so many others at most, which keeps the search linear.
MOST_COMPARED = 8
MOST_ON_PAGES = 300

_VERSION = re.compile(r"[-_.](?:bin|bw|nrm|gr[ae]y|colou?r|rgb)$", re.IGNORECASE)
_Pair = tuple[int, int]


def group_copies(lines: Sequence[Line], cores: int = 1) -> list[int]:
    """Return for each line the position of the first line that is the same."""
    search = _Search(lines, cores)
    first: dict[bytes, int] = {}
    for at, line in enumerate(lines):
        search.join(first.setdefault(line.digest, at), at)
    search.run([at for at in first.values() if not lines[at].rendered])
    return [search.root(at) for at in range(len(lines))]


def surplus(
    lines: Sequence[Line], groups: Sequence[Hashable], keep: bool = False
) -> tuple[set[int], list[Fault]]:
    """Return the positions of all but one line of each group, and what to tell the user.

    With `keep`, nothing is left out.
    """
    sizes, members = Counter(groups), defaultdict(list)
    for at, key in enumerate(groups):
        if sizes[key] > 1:
            members[key].append(at)
    left_out: set[int] = set()
    faults, copied = [], defaultdict(list)
    for group in members.values():
        best = min(group, key=lambda at: _rank(lines[at]))
        peers = [at for at in group if _rank(lines[at]) == _rank(lines[best])]
        rival = next((at for at in peers if lines[at].text != lines[best].text), None)
        left_out.update(at for at in group if at != best or rival is not None)
        if rival is not None:
            faults.append(_conflict(lines[best], lines[rival], rejected=not keep))
            continue
        for at in group:
            if lines[at].text != lines[best].text:
                faults.append(_conflict(lines[at], lines[best], rejected=False))
            elif at != best:
                copied[_holder(lines[at]), _holder(lines[best])].append((at, best))
    remedy = "Nothing to do: each line counts once, unless data.keep_copies is set."
    for (holder, other), pairs in copied.items():
        if len(pairs) == 1:
            holder, cause = lines[pairs[0][0]].name, f"the same line as {lines[pairs[0][1]].name}"
        else:
            place = "it twice" if other == holder else f"{other} too"
            cause = (
                f"{counted(len(pairs), 'line')}, such as {lines[pairs[0][0]].name}, are in {place}"
            )
        faults.append(Fault("duplicate", holder, cause, remedy, rejected=False))
    return set() if keep else left_out, faults


def _rank(line: Line) -> int:
    return FORMATS[line.kind].rank


def _holder(line: Line) -> str:
    """Name the file of a line if that has many, and otherwise its folder."""
    if line.place:
        return printable(line.place.file)
    if line.kind == "table":
        return line.name.rpartition(":")[0]
    return os.path.dirname(line.name) or "."  # noqa: PTH120


def _conflict(line: Line, other: Line, rejected: bool) -> Fault:
    cause = f"{other.name} is the same line, but has {other.text[:80]!r} for {line.text[:80]!r}"
    remedy = "Correct one of them, or give only the files that hold the truth."
    return Fault("conflicting texts", line.name, cause, remedy, rejected)


class _Search:
    """Joins lines into groups. Images are compared only where all else speaks for a copy."""

    def __init__(self, lines: Sequence[Line], cores: int) -> None:
        self._lines, self._cores = lines, cores
        self._parents = list(range(len(lines)))
        self._joined: set[int] = set()
        self._inks: dict[int, Ink | None] = {
            at: line.ink for at, line in enumerate(lines) if line.ink
        }

    def root(self, at: int) -> int:
        while self._parents[at] != at:
            self._parents[at] = self._parents[self._parents[at]]
            at = self._parents[at]
        return at

    def join(self, first: int, second: int) -> None:
        if first != second:
            self._joined |= {first, second}
            low, high = sorted((self.root(first), self.root(second)))
            self._parents[high] = low

    def run(self, chosen: list[int]) -> None:
        lines = self._lines
        for first, second in _overlapping(lines):
            self.join(first, second)
        repeats = Counter(lines[at].text for at in chosen)
        repeated = [at for at in chosen if repeats[lines[at].text] > 1]
        self._join_pages([at for at in repeated if lines[at].place])
        self._join_line_images([at for at in repeated if not lines[at].place])
        self._join_cut_lines(repeated)
        self._join_corrected([at for at in chosen if len(lines[at].text) >= LONG_TEXT])

    def _join_pages(self, repeated: list[int]) -> None:
        """Join the lines of pages that have most of their texts in common."""
        lines, shared = self._lines, defaultdict(list)
        sizes = Counter(_page(line) for line in lines if line.place)
        for first, second in _pairs(repeated, lambda at: [lines[at].text]):
            if _page(lines[first]) != _page(lines[second]):
                shared[_page(lines[first]), _page(lines[second])].append((first, second))
        for pages, pairs in shared.items():
            if len({lines[at].text for at, _ in pairs}) > min(sizes[page] for page in pages) / 2:
                for second in dict.fromkeys(second for _, second in pairs):
                    self._join_best(second, [first for first, other in pairs if other == second])

    def _join_line_images(self, repeated: list[int]) -> None:
        """Join lines of one text that show two signs of a copy.

        These are one size, one name, a long text, and that only one is black and white.
        """
        lines = self._lines

        def keys(at: int) -> list[Hashable]:
            line = lines[at]
            named = [(line.text, _stem(line))] if len(line.text) >= LONG_TEXT else []
            return [(line.text, line.size), *named]

        self._read_inks(at for pair in _pairs(repeated, keys) for at in pair)
        for first, second in _pairs(repeated, keys):
            one, other = lines[first], lines[second]
            if self.root(first) != self.root(second) and (
                len(one.text) >= LONG_TEXT
                or _stem(one) == _stem(other)
                or len({ink.is_bilevel for at in (first, second) if (ink := self._ink(at))}) == 2
            ):
                self._join_best(second, [first])

    def _join_cut_lines(self, repeated: list[int]) -> None:
        """Join each line image to the line of a page that has its text and is most like it."""
        lines, on_pages = self._lines, defaultdict(list)
        found = {self.root(at) for at, line in enumerate(lines) if line.place}
        for at in repeated:
            if lines[at].place:
                on_pages[lines[at].text].append(at)
        loose = [at for at in repeated if on_pages[lines[at].text] and self.root(at) not in found]
        self._read_inks(loose)
        for at in loose:
            if self.root(at) not in found:
                self._join_best(at, on_pages[lines[at].text][:MOST_ON_PAGES])

    def _join_corrected(self, long: list[int]) -> None:
        """Join lines whose texts differ slightly, if they are named after one line or page."""
        lines, pages = self._lines, defaultdict(list)
        alone = [at for at in long if not lines[at].place]
        sizes = Counter(lines[at].size for at in alone)
        alone = [at for at in alone if sizes[lines[at].size] > 1]
        for first, second in _pairs(alone, lambda at: [(_stem(lines[at]), lines[at].size)]):
            if MIN_TEXT_RATIO <= fuzz.ratio(lines[first].text, lines[second].text) < 100:
                self._join_best(second, [first], MIN_CORRELATION_IF_CORRECTED)
        for at in long:
            if lines[at].place:
                pages[_stem(lines[at])].append(at)
        for at in long if pages else ():
            line, stem = lines[at], _stem(lines[at])
            starts = [stem[: mark.start()] for mark in re.finditer("[-_.]|$", stem)]
            page = next((pages[start] for start in reversed(starts) if start in pages), [])
            if at not in self._joined:
                others = [one for one in page[:MOST_ON_PAGES] if lines[one].file != line.file]
                texts = {one: lines[one].text for one in others if lines[one].text != line.text}
                near = process.extract(
                    line.text, texts, scorer=fuzz.ratio, score_cutoff=MIN_TEXT_RATIO
                )
                self._join_best(at, [one for _, _, one in near], MIN_CORRELATION_IF_CORRECTED)

    def _join_best(self, at: int, candidates: list[int], least: float = MIN_CORRELATION) -> None:
        """Join a line to the candidate whose ink is most like its own, if that is like enough."""
        if candidates and (ink := self._ink(at)):
            scores = [(ink.correlation(its), one) for one in candidates if (its := self._ink(one))]
            score, best = max(scores, default=(0, at))
            if score >= least:
                self.join(best, at)

    def _ink(self, at: int) -> Ink | None:
        if at not in self._inks:
            self._inks[at] = _ink_of_file(self._lines[at].file)
        return self._inks[at]

    def _read_inks(self, wanted: Iterable[int]) -> None:
        """Decode on all cores what `_ink` would decode one by one."""
        new = [at for at in dict.fromkeys(wanted) if at not in self._inks]
        files = [self._lines[at].file for at in new]
        tasks = (files[at : at + LINES_PER_TASK] for at in range(0, len(files), LINES_PER_TASK))
        processes = min(self._cores, len(files) // LINES_PER_PROCESS)
        inks = map_in_order(_inks_of_files, tasks, self._cores, processes)
        self._inks.update(zip(new, chain.from_iterable(inks), strict=True))


def _inks_of_files(files: list[str]) -> list[Ink | None]:
    return [*map(_ink_of_file, files)]


def _ink_of_file(file: str) -> Ink | None:
    try:
        return ink_of(read_image(Path(file)))
    except LstmcoreError:
        return None  # The file has changed since it was read.


def _overlapping(lines: Sequence[Line]) -> Iterator[_Pair]:
    """Pair lines that different files outline at the same place of the same image."""
    pages: dict[bytes, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, line in enumerate(lines):
        if line.place:
            pages[line.place.image][line.place.file].append(at)
    for files in pages.values():
        sets = list(files.values())
        for number, later in enumerate(sets[1:], 1):
            earlier = [at for one in sets[max(number - MOST_COMPARED, 0) : number] for at in one]
            boxes = _boxes(lines, earlier)
            areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
            for at, box in zip(later, _boxes(lines, later), strict=True):
                sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
                both = np.prod(sides.clip(0), axis=1)
                shares = both / (areas + np.prod(box[2:] - box[:2]) - both)
                if shares.max() >= MIN_OVERLAP:
                    yield earlier[shares.argmax()], at


def _boxes(lines: Sequence[Line], chosen: list[int]) -> np.ndarray:
    return np.array([place.box for at in chosen if (place := lines[at].place)], float)


def _pairs(chosen: list[int], keys: Callable[[int], list[Hashable]]) -> Iterator[_Pair]:
    """Pair each line with the last few before it that share a key with it."""
    seen: dict[Hashable, list[int]] = defaultdict(list)
    for at in chosen:
        for key in keys(at):
            yield from ((other, at) for other in seen[key][-MOST_COMPARED:])
            seen[key].append(at)


def _page(line: Line) -> bytes:
    return line.place.image if line.place else b""


def _stem(line: Line) -> str:
    return _VERSION.sub("", stem_of(line.file))
