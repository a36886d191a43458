"""The one route from a model and a set of lines to their readings and error rates."""

from dataclasses import dataclass
from functools import cached_property

from lstmcore.corpus.faults import Fault
from lstmcore.documents import Document
from lstmcore.engine.recognition import Recognizer
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scores import score
from lstmcore.progress import Progress
from lstmcore.text.normalise import clean


@dataclass(frozen=True)
class Scored:
    """Some lines, and what a model printed for each. `seed` seeds the intervals."""

    lines: LineSet
    printed: list[str]
    seed: int = 0

    @cached_property
    def texts(self) -> list[str]:
        """The readings as they are compared."""
        return [clean(text) for text in self.printed]

    @cached_property
    def scores(self) -> Document:
        return score(self.lines.truths, self.texts, self.seed)

    @property
    def cer(self) -> float:
        return self.scores["cer"]

    def __add__(self, other: Scored) -> Scored:
        return Scored(self.lines + other.lines, self.printed + other.printed, self.seed)


def read_and_score(
    recognizer: Recognizer,
    lines: LineSet,
    seed: int = 0,
    progress: Progress | None = None,
    faults: list[Fault] | None = None,
) -> Scored:
    """An unreadable image is an error, unless there are `faults` to add it to."""
    readable, printed = [], []
    for position, result in enumerate(recognizer.stream_texts(lines.images)):
        if not isinstance(result, LstmcoreError):
            readable.append(position)
            printed.append(result)
        elif faults is None:
            raise result
        else:
            faults.append(Fault.from_error("unreadable image", lines.names[position], result))
        if progress:
            progress.advance(1)
    return Scored(lines.only(readable), printed, seed)
