"""Reading all sources of a run, splitting their lines and judging them as a whole."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lstmcore.config.settings import Settings
from lstmcore.corpus.checks import Line
from lstmcore.corpus.copies import LONG_TEXT, group_copies, surplus
from lstmcore.corpus.corrections import apply_corrections
from lstmcore.corpus.faults import Fault, counted, loss_obstacle
from lstmcore.corpus.leftovers import COULD_TEACH, given_as_untranscribed
from lstmcore.corpus.readers import WHAT_IS_READ
from lstmcore.corpus.records import Aligned, Handling
from lstmcore.corpus.rules import Rules
from lstmcore.corpus.sources import read_sources
from lstmcore.corpus.spellings import character_remarks
from lstmcore.corpus.splitting import (
    ALWAYS_TRAIN,
    ROLES,
    TEST,
    TRAIN,
    VALIDATION,
    held_out,
    lot,
    usual_share,
    without_seen,
)
from lstmcore.files import available_cores
from lstmcore.model.trained_lines import among

# A shorter text may be all that shows some character, so its renderings are split like scans.
MIN_TEXT_KEPT_TOGETHER = 4
# Fewer texts are a vocabulary, all of which has to be learnt.
FEWEST_TEXTS_KEPT_APART = 10
MAX_SHARE_OF_KNOWN_TEXTS = 0.1


@dataclass(slots=True)
class Member:
    """A line of the corpus. Its encoded image is not held: `place` is where `keep` put it.

    Copies of one line have the same `group`.
    """

    line: Line
    source: int
    role: int
    lot: float
    place: tuple[int, int]
    group: int = 0


class Survey:
    """The usable lines of a run with their roles, all faults, and what would stop the run."""

    def __init__(
        self,
        settings: Settings,
        rendered: Sequence[Path] = (),
        cores: int | None = None,
        keep: Callable[[bytes], int] = len,
        trained_lines: bytes = b"",
        aligned: Aligned | None = None,
    ) -> None:
        """Read everything. `keep` takes each encoded image and returns its offset.

        `trained_lines` is the start model's memory of those that it has seen.
        """
        self.members: list[Member] = []
        self.faults: list[Fault] = []
        self._settings, self._cores, self._keep = settings, cores, keep
        self._aligned = aligned
        self._split_obstacle: str | None = None
        self._trained_lines = trained_lines

        self._paths: list[Path] = []
        self._rules = Rules.of(settings.data)
        scans, split_by = len(settings.ground_truth), settings.data.split_by
        self._read(settings.ground_truth, TRAIN, split_by)
        self._read(rendered, TRAIN, "line")
        self._read(settings.validation_data, VALIDATION, split_by)
        self._read(settings.test_data, TEST, split_by)
        self.faults = given_as_untranscribed(self.faults, settings.untranscribed)
        self.faults += self._rules.account()
        self._leave_out_nested_sets()
        self._count_copies_once()
        self._reject_overlap()
        excluded, self.uncorrected, remarks = apply_corrections(
            settings.data, [member.line for member in self.members]
        )
        self.reject(excluded)
        self.faults += remarks
        self.is_split = not settings.validation_data
        if self.is_split:
            self._split(scans)
            self.faults += self._known_texts()
        lines = [(member.line, member.role) for member in self.members]
        self.faults += character_remarks(lines, settings.data.replace)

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
                f"{WHAT_IS_READ}"
            )
        if found := loss_obstacle(len(self.members), self.faults, settings.data.max_rejected_share):
            remedies = [fault.remedy for fault in self.faults if fault.kind == COULD_TEACH]
            return " ".join([found, *(f"Many images have no text. {each}" for each in remedies)])
        for role, name in enumerate(("ground_truth", "validation_data", "test_data")):
            if not sizes[role] and (role == TRAIN or getattr(settings, name)):
                return f"There is no usable line in {name}. Check its paths and its faults."
        return self._split_obstacle

    def summary(self) -> dict[str, Any]:
        """Count lines and faults. found = usable + rejected; usable = train + validation + test."""
        roles = Counter(member.role for member in self.members)
        rejected, doubtful = Counter[str](), Counter[str]()
        for fault in self.faults:
            (rejected if fault.rejected else doubtful)[fault.kind] += fault.count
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
        uses = {
            "train": "to train on",
            "validation": "held back to check the model (validation lines)",
            "test": "for the final test",
            "rejected": "that cannot be used",
        }
        parts = ", ".join(f"{counts[kind]:,} {use}" for kind, use in uses.items() if counts[kind])
        return f"{counted(counts['found'], 'line')} found{f': {parts}' if parts else ''}."

    def _read(self, paths: Sequence[Path], role: int, split_by: str) -> None:
        if not paths:
            return
        settings, first = self._settings, len(self._paths)
        self._paths += paths
        data = settings.data
        if data.vertical is None:  # Only then may the step read the start model's name.
            data = data.for_model(settings.start_model)
        handling = Handling(data.cut, bool(data.vertical), data.text_column)
        roots = [path if path.is_dir() else path.parent for path in paths]
        stream = read_sources(
            paths, handling, self._cores, settings.folder, True, self._rules, self._aligned
        )
        for at, found in stream:
            if isinstance(found, Fault):
                self.faults.append(found)
                continue
            place = self._keep(found.encoded), len(found.encoded)
            found.encoded = b""
            key = _split_key(found, roots[at], split_by)
            self.members.append(Member(found, first + at, role, lot(settings.seed, key), place))

    def _split(self, scans: int) -> None:
        pool = [member for member in self.members if member.role == TRAIN]
        data = self._settings.data
        if (
            data.split_by == "line"
            and len({member.lot for member in pool}) < FEWEST_TEXTS_KEPT_APART
        ):
            for member in pool:
                member.lot = lot(self._settings.seed, member.line.digest)
        # The model is meant for the scans, so they alone choose it if there are enough to split.
        if len({member.lot for member in pool if member.source < scans}) > 1:
            for member in pool:
                member.lot = member.lot if member.source < scans else ALWAYS_TRAIN
        # Copies that are kept follow the first, also into its fold.
        first: dict[int, float] = {}
        for member in pool:
            member.lot = first.setdefault(member.group, member.lot)
        lots = np.array([member.lot for member in pool])
        seen = among(self._trained_lines, (member.line.digest for member in pool))
        lots = without_seen(lots, np.array(seen, bool))
        for member, chosen in zip(pool, lots.tolist(), strict=True):
            member.lot = chosen
        if len(np.unique(lots)) < 2:
            others = "" if data.split_by == "line" else ", set data.split_by=line"
            self._split_obstacle = (
                f"Training and validation need at least two different {data.split_by}s, and there "
                f"is one. Add more{others}, or give validation_data."
            )
            return
        share = data.validation_share or usual_share(int(np.isfinite(lots).sum()))
        for member, is_held in zip(pool, held_out(lots, share), strict=True):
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

    def _count_copies_once(self) -> None:
        """Leave one of a line's copies in each role."""
        lines = [member.line for member in self.members]
        firsts = group_copies(lines, self._cores or available_cores())
        for member, group in zip(self.members, firsts, strict=True):
            member.group = group
        groups = [(member.role, member.group) for member in self.members]
        left_out, faults = surplus(lines, groups, self._settings.data.keep_copies)
        self.members = [member for at, member in enumerate(self.members) if at not in left_out]
        self.faults += faults

    def _reject_overlap(self) -> None:
        """Keep a line only in the last of the roles in which it occurs."""
        if self._settings.data.keep_overlap:
            return
        last: dict[int, Member] = {}
        for member in self.members:
            if member.role > last.setdefault(member.group, member).role:
                last[member.group] = member
        remedy = "Remove one of the two: a model cannot be judged on lines that it has seen."
        faults = {}
        for at, member in enumerate(self.members):
            if (other := last[member.group]).role != member.role:
                cause = f"it is a copy of the {ROLES[other.role]} line {other.line.name}"
                faults[at] = Fault("also held out", member.line.name, cause, remedy)
        self.reject(faults)

    def _known_texts(self) -> Iterator[Fault]:
        """Remark on validation lines that a model could read from memory."""
        held = [member.line for member in self.members if member.role == VALIDATION]
        trained = {member.line.text for member in self.members if member.role == TRAIN}
        known = [line for line in held if len(line.text) >= LONG_TEXT and line.text in trained]
        if len(known) > max(MAX_SHARE_OF_KNOWN_TEXTS * len(held), 1):
            cause = f"this and {len(known) - 1:,} more validation lines have a training line's text"
            remedy = "If a generator rendered each text several times, set data.split_by=text."
            yield Fault("same text", known[0].name, cause, remedy, rejected=False)


def _split_key(line: Line, root: Path, split_by: str) -> bytes:
    """Identify what stays together. Pages and folders are named from their source's folder on."""
    may_recur = line.rendered and len(line.text) >= MIN_TEXT_KEPT_TOGETHER
    if split_by == "text" or (split_by == "line" and may_recur):
        return line.text.encode()
    if split_by == "line":
        return line.digest
    page = Path(os.path.relpath(line.page, root))
    if split_by == "page":
        return os.fsencode(page)
    return os.fsencode(page.parent if page.parent.parts else root.absolute().name)
