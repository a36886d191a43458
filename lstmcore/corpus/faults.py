"""What is wrong or doubtful in the ground truth, and how it is told."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lstmcore.errors import InputError, LstmcoreError

NOT_ALIGNED = "not aligned"
# A line that nobody transcribed, or that the user leaves out, is not a loss.
NO_LOSS = frozenset({"not transcribed", "excluded", "no ground truth", NOT_ALIGNED})
EXAMPLES_PER_KIND = 3


@dataclass(frozen=True, slots=True)
class Fault:
    """Rejected lines, or else a remark. A file that cannot be read counts as one line."""

    kind: str
    where: str
    cause: str
    remedy: str
    rejected: bool = True
    lines: int = 1
    lacks_only_text: bool = False  # so the image can serve as an untranscribed line

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", printable(self.where))
        object.__setattr__(self, "cause", printable(self.cause))

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}. {self.remedy}"

    @property
    def place(self) -> str:
        """Where it is, with the number of lines if there are several."""
        return self.where if self.lines == 1 else f"{self.where} ({self.lines:,} lines)"

    @property
    def count(self) -> int:
        """What it adds to a total: rejections count by the line, and a remark counts once."""
        return self.lines if self.rejected else 1

    def as_remark(self) -> Fault:
        """Return the same fault, but one that counts no line as rejected."""
        return replace(self, rejected=False)

    @classmethod
    def from_error(cls, kind: str, where: str, error: LstmcoreError) -> Fault:
        """Record an error as the fault of one file or line."""
        if isinstance(error, InputError):
            return cls(kind, where, error.cause, error.remedy)
        return cls(kind, where, str(error).rstrip("."), "Mend the file.")


def printable(name: str) -> str:
    """Escape the bytes of a file name that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def counted(number: int, noun: str) -> str:
    """Write "1 line" or "1,200 lines"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def total(faults: Iterable[Fault]) -> int:
    """Count rejected lines and remarks."""
    return sum(fault.count for fault in faults)


def listing(faults: Iterable[Fault], most: int | None = None) -> Iterator[str]:
    """Tell faults kind by kind, with at most `most` of each kind.

    Rejections come first, and then the commonest. A cause or remedy that repeats is told once.
    """
    faults = list(faults)
    for title, rejected in (("Rejected", True), ("Doubtful", False)):
        chosen = [fault for fault in faults if fault.rejected == rejected]
        for kind, members in _commonest_first(chosen, lambda fault: fault.kind):
            yield f"{title}, {kind}: {total(members):,}"
            shown = [fault for _, same in _commonest_first(members, _story) for fault in same]
            for remedy, mended in _commonest_first(shown[:most], lambda fault: fault.remedy):
                for (cause, _), same in _commonest_first(mended, _story):
                    if len(same) == 1:
                        yield f"  {same[0].place}: {cause}."
                    else:
                        yield f"  In each of these, {cause}:"
                        yield from (f"    {fault.place}" for fault in same)
                yield f"  -> {remedy}"


def _story(fault: Fault) -> tuple[str, str]:
    return fault.cause, fault.remedy


def _commonest_first[Key](
    faults: Iterable[Fault], key: Callable[[Fault], Key]
) -> list[tuple[Key, list[Fault]]]:
    groups = defaultdict(list)
    for fault in faults:
        groups[key(fault)].append(fault)
    return sorted(groups.items(), key=lambda group: -total(group[1]))


def loss_obstacle(usable: int, faults: Sequence[Fault], max_share: float) -> str | None:
    """Say why a run must stop, if it has no lines or would lose too many."""
    if not usable:
        return "There is no usable line."
    lost = total(fault for fault in faults if fault.rejected and fault.kind not in NO_LOSS)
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
