"""The rules as a user sees them: a few numbered steps, each with a heading."""

import logging
from collections.abc import Callable, Iterable

log = logging.getLogger(__name__)

PHASES = {
    "Matching the pages with their texts": ("align", "adapt", "realign"),
    "Making lines from text and fonts": ("render",),
    "Checking the lines": ("load", "gather"),
    "Training": (
        *("initialise", "merge", "train", "draft"),
        *("train_worker", "average_workers", "maintain"),
    ),
    "Measuring the errors": ("export", "score_pages", "evaluate"),
    "Saving the model and the report": ("report", "publish", "compare"),
}


class Headings(logging.Handler):
    """Listens to Snakemake, and prints a heading before the first job of each phase.

    Where the runs of a sweep overtake each other, the slowest one counts.
    """

    def __init__(self, open_rules: Callable[[], Iterable[str]]) -> None:
        super().__init__()
        self._open_rules = open_rules
        self._planned, self._told = self._left(), 0

    def emit(self, record: logging.LogRecord) -> None:
        from snakemake_interface_logger_plugins.common import LogEvent

        if getattr(record, "event", None) != LogEvent.JOB_INFO:
            return
        for title in self._left()[:1]:
            if title in self._planned[self._told :]:
                self._told = self._planned.index(title) + 1
                log.info("Step %d of %d: %s", self._told, len(self._planned), title)

    def _left(self) -> list[str]:
        rules = set(self._open_rules())
        return [title for title, members in PHASES.items() if rules.intersection(members)]
