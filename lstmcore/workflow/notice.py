"""What a run says of itself: what has changed, and that it is up to date or unfinished."""

import logging
import shlex
from collections.abc import Iterator
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.progress import log_detail
from lstmcore.runfolder import layout
from lstmcore.runfolder.step_settings import StepSettings

log = logging.getLogger(__name__)

FACTS_IN_WORDS = {
    "destination": "The place of the results",
    "runs": "The sweep",
    "tesseract": "The installed Tesseract",
    "trained_lines": "What the start model was trained on",
}


class Notice:
    """Tells each change once. `has_work` becomes true when Snakemake has found jobs to run."""

    def __init__(self, settings: Settings) -> None:
        self.has_work = False
        self._model = layout.model_file(settings.folder, settings.name)
        self._from_own_model = (settings.start_model or "").startswith(f"{settings.folder}/")
        self._is_rerun = False
        self._told: set[str] = set()

    def compare(self, step: str, old: StepSettings | None, new: StepSettings) -> None:
        self._is_rerun |= old is not None
        for change in _changes(step, old, new) if old else ():
            if change not in self._told:
                self._told.add(change)
                log.info("%s.", change)

    def announce(self, steps: list[str]) -> None:
        self.has_work = True
        if not self._is_rerun:
            return
        if not self._told:
            log.info("Nothing has changed, so this run does only what is missing.")
        if shown := [step for step in steps if step not in ("finish", "all")]:
            log_detail(f"This run will do: {', '.join(shown)}.")
        if "train" in steps and self._model.exists() and not self._from_own_model:
            log.info(
                "The finished model stays until the new one is ready. To continue from it instead "
                "of training anew, press Ctrl-C and add: --start-model %s",
                shlex.quote(str(self._model)),
            )

    def nothing_to_do(self) -> None:
        log.info("Nothing to be done: %s is up to date.", self._model.parent)
        if self._from_own_model:
            log.info(
                "This run has trained on from its own model already. To go on from the newest "
                "one, change a setting of the training, such as the seed."
            )


def tell_unfinished(logs: Path) -> None:
    log.error("The run did not finish, and can be started again. Its logs are in %s", logs)


def _changes(step: str, old: StepSettings, new: StepSettings) -> Iterator[str]:
    before = old.counted
    for name, value in new.counted.items():
        if before.get(name, value) == value:
            continue
        if name == "version":
            yield f"This version of lstmcore does `{step}` in another way"
        elif name in FACTS_IN_WORDS:
            yield f"{FACTS_IN_WORDS[name]} changed"
        elif value != new.values[name] and before[name] != old.values[name]:
            yield f"The content of {name} changed"
        else:
            yield f"{name} changed from {_shown(old.values[name])} to {_shown(new.values[name])}"


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    if value and isinstance(value, list):
        return ", ".join(map(str, value))
    return "unset" if value in (None, []) else str(value)
