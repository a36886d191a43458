"""Reading all sources of a run, splitting their lines and judging them as a whole."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import Fault, counted, loss_obstacle
from lstmcore.corpus.lines import Handling, Line
from lstmcore.corpus.sources import read_sources
from lstmcore.corpus.splitting import ALWAYS_TRAIN, ROLES, TEST, TRAIN, VALIDATION, draw, held_out
from lstmcore.text.normalise import describe

RARE_BELOW = 3


@dataclass(slots=True)
class Member:
    """A line of the corpus. Its encoded image is not held: `place` is where `keep` put it."""

    line: Line
    source: int
    role: int
    draw: float
    place: tuple[int, int]


class Survey:
    """The usable lines of a run with their roles, all faults, and what would stop the run."""

    def __init__(
        self,
        settings: Settings,
        rendered: Sequence[Path] = (),
        cores: int | None = None,
        keep: Callable[[bytes], int] = len,
    ) -> None:
        """Read everything. `keep` takes each encoded image and returns its offset."""
        self.members: list[Member] = []
        self.faults: list[Fault] = []
        self._settings, self._cores, self._keep = settings, cores, keep
        self._split_obstacle: str | None = None

        self._paths: list[Path] = []
        scans, split_by = len(settings.ground_truth), settings.data.split_by
        self._read(settings.ground_truth, TRAIN, split_by)
        self._read(rendered, TRAIN, "line")
        self._read(settings.validation_data, VALIDATION, split_by)
        self._read(settings.test_data, TEST, split_by)
        self._leave_out_nested_sets()
        self._reject_overlap()
        if not settings.validation_data:
            self._split(scans)
            self._reject_overlap()
        self.faults += [*self._duplicates(), *self._character_remarks()]

    def reject(self, faults: dict[int, Fault]) -> None:
        """Take out the members at these positions."""
        self.faults += faults.values()
        self.members = [member for at, member in enumerate(self.members) if at not in faults]

    def obstacle(self) -> str | None:
        """Say why no model can be trained on these lines, if that is so."""
        sizes = Counter(member.role for member in self.members)
        settings = self._settings
        if not self.members and not any(fault.rejected for fault in self.faults):
            return (
                f"{', '.join(map(str, self._paths)) or 'ground_truth'}: there is no usable line. "
                "Give line images beside .gt.txt files, PAGE or ALTO pages, .lstmf or .box files, "
                "or a table of images and text."
            )
        if found := loss_obstacle(len(self.members), self.faults, settings.data.max_rejected_share):
            return found
        for role, name in enumerate(("ground_truth", "validation_data", "test_data")):
            if not sizes[role] and (role == TRAIN or getattr(settings, name)):
                return f"There is no usable line in {name}. Check its paths and its faults."
        return self._split_obstacle

    def summary(self) -> dict[str, Any]:
        """Count lines and faults. found = usable + rejected; usable = train + validation + test."""
        roles = Counter(member.role for member in self.members)
        rejected = Counter(fault.kind for fault in self.faults if fault.rejected)
        doubtful = Counter(fault.kind for fault in self.faults if not fault.rejected)
        texts = [member.line.text for member in self.members]
        return {
            "found": len(self.members) + rejected.total(),
            "usable": len(self.members),
            "rejected": rejected.total(),
            "doubtful": doubtful.total(),
            **{name: roles[role] for role, name in enumerate(ROLES)},
            "characters": sum(map(len, texts)),
            "alphabet": len(set().union(*texts)),
            "formats": dict(Counter(member.line.kind for member in self.members)),
            "rejected_by_kind": dict(rejected),
            "doubtful_by_kind": dict(doubtful),
        }

    def verdict(self) -> str:
        """Give the counts in a sentence."""
        counts = self.summary()
        parts = ", ".join(f"{counts[role]:,} {role}" for role in ROLES if counts[role])
        return (
            f"{counted(counts['found'], 'line')} found: {counts['usable']:,} usable"
            f"{f' ({parts})' if parts else ''}, {counts['rejected']:,} rejected. "
            f"{counted(counts['doubtful'], 'remark')}."
        )

    def _read(self, paths: Sequence[Path], role: int, split_by: str) -> None:
        if not paths:
            return
        settings, first = self._settings, len(self._paths)
        self._paths += paths
        data = settings.data.for_model(settings.start_model)
        handling = Handling(data.cut, bool(data.vertical))
        roots = [path if path.is_dir() else path.parent for path in paths]
        for at, found in read_sources(paths, handling, self._cores, settings.folder, spawn=True):
            if isinstance(found, Fault):
                self.faults.append(found)
                continue
            place = self._keep(found.encoded), len(found.encoded)
            found.encoded = b""
            key = found.digest if split_by == "line" else _group(found, roots[at], split_by)
            self.members.append(Member(found, first + at, role, draw(settings.seed, key), place))

    def _split(self, scans: int) -> None:
        pool = [member for member in self.members if member.role == TRAIN]
        # The model is meant for the scans, so they alone choose it if there are enough to split.
        if len({member.draw for member in pool if member.source < scans}) > 1:
            for member in pool:
                member.draw = member.draw if member.source < scans else ALWAYS_TRAIN
        draws = np.array([member.draw for member in pool])
        data = self._settings.data
        if len(np.unique(draws)) < 2:
            others = "" if data.split_by == "line" else ", set data.split_by=line"
            self._split_obstacle = (
                f"Training and validation need at least two different {data.split_by}s, and there "
                f"is one. Add more{others}, or give validation_data."
            )
            return
        for member, is_held in zip(pool, held_out(draws, data.validation_share), strict=True):
            member.role = VALIDATION if is_held else TRAIN

    def _leave_out_nested_sets(self) -> None:
        """Read `gt --test-data gt/test` as it is meant: such lines are only test lines."""
        if self._settings.data.keep_overlap or all(one.role == TRAIN for one in self.members):
            return
        places = [os.path.abspath(member.line.name) for member in self.members]  # noqa: PTH100
        # Sources come in the order of their roles, so the last one counts.
        last_role = dict(zip(places, (member.role for member in self.members), strict=True))
        left_out: Counter[tuple[int, int]] = Counter()
        kept = []
        for place, member in zip(places, self.members, strict=True):
            if last_role[place] == member.role:
                kept.append(member)
            else:
                left_out[member.source, last_role[place]] += 1
        self.members = kept
        for (source, role), count in left_out.items():
            cause = f"it includes {counted(count, f'{ROLES[role]} line')}, used only as such"
            remedy = "Nothing to do, unless both are meant to be different sets."
            self.faults.append(Fault("nested sets", str(self._paths[source]), cause, remedy, False))

    def _reject_overlap(self) -> None:
        """Keep an image only in the last of the roles in which it occurs."""
        if self._settings.data.keep_overlap:
            return
        last: dict[bytes, Member] = {}
        for member in self.members:
            if member.role > last.setdefault(member.line.digest, member).role:
                last[member.line.digest] = member
        remedy = "Remove one of the two: a model cannot be judged on lines that it has seen."
        faults = {}
        for at, member in enumerate(self.members):
            if (other := last[member.line.digest]).role != member.role:
                cause = f"the same image is the {ROLES[other.role]} line {other.line.name}"
                faults[at] = Fault("also held out", member.line.name, cause, remedy)
        self.reject(faults)

    def _duplicates(self) -> Iterator[Fault]:
        first: dict[bytes, Line] = {}
        for line in (member.line for member in self.members):
            other = first.setdefault(line.digest, line)
            if other.text != line.text:
                cause = f"{other.name} has the same image, but another text"
                yield Fault("conflicting texts", line.name, cause, "Correct one of them.", False)
            elif other is not line:
                cause = f"the same image and text as {other.name}"
                remedy = "Remove one, unless the line should count twice."
                yield Fault("duplicate", line.name, cause, remedy, rejected=False)

    def _character_remarks(self) -> Iterator[Fault]:
        counts: list[Counter[str]] = [Counter() for _ in ROLES]
        for member in self.members:
            counts[member.role].update(member.line.text)
        unseen = (counts[VALIDATION] + counts[TEST]).keys() - counts[TRAIN].keys()
        wanted = unseen | {letter for letter, n in counts[TRAIN].items() if n < RARE_BELOW}
        for member in self.members:
            for letter in sorted(wanted.intersection(member.line.text)):
                wanted.remove(letter)
                if letter in unseen:
                    roles = " and ".join(
                        ROLES[at] for at in (VALIDATION, TEST) if counts[at][letter]
                    )
                    kind, cause = "character not in training", f"occurs only in {roles} lines"
                else:
                    times = counted(counts[TRAIN][letter], "time")
                    kind, cause = "rare character", f"occurs {times} in the training lines"
                remedy = "Correct it if it is a slip, or else add training lines that have it."
                yield Fault(kind, member.line.name, f"{describe(letter)} {cause}", remedy, False)


def _group(line: Line, root: Path, split_by: str) -> bytes:
    """Name a line's page or folder from its source's folder on, wherever that folder lies."""
    page = Path(os.path.relpath(line.page, root))
    if split_by == "page":
        return os.fsencode(page)
    return os.fsencode(page.parent if page.parent.parts else root.absolute().name)
