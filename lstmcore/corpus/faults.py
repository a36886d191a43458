"""What is wrong or doubtful in the ground truth, and how it is told."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lstmcore.errors import LstmcoreError

# A line that nobody transcribed is not a loss.
NO_LOSS = frozenset({"not transcribed"})
EXAMPLES_PER_KIND = 3


@dataclass(frozen=True, slots=True)
class Fault:
    """A rejected line, or else a remark. A file that cannot be read counts as one line."""

    kind: str
    where: str
    cause: str
    remedy: str
    rejected: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", printable(self.where))
        object.__setattr__(self, "cause", printable(self.cause))

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}. {self.remedy}"

    def as_remark(self) -> "Fault":
        """Return the same fault, but one that counts no line as rejected."""
        return replace(self, rejected=False)

    @classmethod
    def from_error(cls, kind: str, file: str, error: LstmcoreError) -> "Fault":
        """Take apart a message of the form "file: cause. Remedy."."""
        message = str(error).removeprefix(f"{Path(file)}: ").removeprefix(f"{file}: ")
        cause, _, remedy = message.rpartition(". ")
        return cls(kind, file, cause or remedy.rstrip("."), remedy if cause else "Mend the file.")


def printable(name: str) -> str:
    """Escape the bytes of a file name that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def counted(number: int, noun: str) -> str:
    """Write "1 line" or "1,200 lines"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(faults: Iterable[Fault], most: int | None = None) -> Iterator[str]:
    """Tell faults kind by kind, rejections first, with at most `most` of each kind."""
    groups = defaultdict(list)
    for fault in faults:
        groups[not fault.rejected, fault.kind].append(fault)
    for (doubtful, kind), members in sorted(groups.items()):
        yield f"{'Doubtful' if doubtful else 'Rejected'}, {kind}: {len(members):,}"
        by_remedy = defaultdict(list)
        for fault in members[:most]:
            by_remedy[fault.remedy].append(f"  {fault.where}: {fault.cause}.")
        for remedy, lines in by_remedy.items():
            yield from lines
            yield f"  -> {remedy}"


def loss_obstacle(usable: int, faults: Sequence[Fault], max_share: float) -> str | None:
    """Say why a run must stop, if it has no lines or would lose too many."""
    if not usable:
        return "There is no usable line."
    lost = sum(fault.rejected and fault.kind not in NO_LOSS for fault in faults)
    if lost <= max_share * (usable + lost):
        return None
    return (
        f"{lost:,} of {usable + lost:,} lines ({lost / (usable + lost):.1%}) are unusable, and "
        f"data.max_rejected_share allows {max_share * 100:g}%. Mend them, or raise that setting."
    )


def refusal(obstacle: str, faults: Iterable[Fault]) -> LstmcoreError:
    """Make the error that stops a run, with examples of what was rejected."""
    examples = list(listing((fault for fault in faults if fault.rejected), EXAMPLES_PER_KIND))
    advice = ["`lstmcore check` lists every fault."] if examples else []
    return LstmcoreError("\n".join([obstacle, *examples, *advice]))
