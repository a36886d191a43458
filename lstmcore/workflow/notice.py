"""What a run says before it starts: which steps it will do again, and why."""

import logging
import shlex
from collections.abc import Iterator

from lstmcore.workflow.jobs import TRAINING_STEPS, Job, Plan

log = logging.getLogger(__name__)

BOOKKEEPING_STEPS = ("finish",)


def announce(plan: Plan, earlier: Plan | None) -> None:
    """Compare the jobs that must run with those of the plan before."""
    pending = plan.pending()
    if not pending:
        log.info("Nothing to be done: %s is up to date.", plan.folder)
        if plan.kept_files:
            log.info(
                "This run has trained on from its own model already. To go on from the newest "
                "one, change a setting of the training, such as the seed."
            )
    if not pending or earlier is None:
        return
    steps = dict.fromkeys(job.step for job in pending if job.step not in BOOKKEEPING_STEPS)
    if steps:
        log.info("This run will do: %s.", ", ".join(steps))
    before = {(job.run, job.title): job for job in earlier.jobs.values()}
    reasons: dict[str, str] = {}
    for job in pending:
        if job.key not in earlier.jobs:
            for reason in _changes(before.get((job.run, job.title)), job):
                reasons.setdefault(reason, job.step)
    if earlier.runs.keys() != plan.runs.keys():
        reasons["sweep or folds changed"] = "the runs"
    for reason, step in reasons.items():
        log.info("  %s: %s.", step, reason)
    if not reasons:
        log.info("  Nothing changed. It continues where it stopped and restores missing files.")
    trains = any(job.step in TRAINING_STEPS for job in pending)
    if trains and plan.model.exists() and not plan.kept_files:
        log.info(
            "The finished model stays until the new one is ready. To continue from it instead "
            "of training anew, press Ctrl-C and add: --start-model %s",
            shlex.quote(str(plan.model)),
        )


def _changes(old: Job | None, new: Job) -> Iterator[str]:
    if old is None:
        if not new.run and new.step in ("render", "train", "train_worker"):
            yield "it was not part of the run before"
        return
    for name, value in new.settings.items():
        if name in old.contents:
            yield f"{name} is no longer set"
        elif name in old.settings and old.settings[name] != value:
            yield f"{name} changed from {_shown(old.settings[name])} to {_shown(value)}"
    for name, content in new.contents.items():
        if name not in old.contents:
            yield f"{name} is now set"
        elif old.contents[name] != content:
            is_setting = " " not in name and name.islower()
            yield f"the content of {name} changed" if is_setting else f"{name} changed"
    if old.inputs.keys() - new.inputs.keys():
        yield "it has fewer inputs than before"


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "unset" if value is None else str(value)
