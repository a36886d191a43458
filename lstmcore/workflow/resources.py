"""The threads, memory and run time that a job asks for, from the size of the data."""

import math
from typing import Any

from lstmcore.config.merge import USUAL_RULE
from lstmcore.config.size_rules import parse_size_rules
from lstmcore.evaluation.documents import read_document
from lstmcore.workflow.jobs import TRAINING_STEPS, DataSize, Job, Plan

# All of these are cautious: a slow core, a large network, and kernels that must be compiled first.
BASE_MB = 1000
MB_PER_THREAD = 150
MB_PER_LINE = 0.005
MB_PER_DECODED_LINE = 0.1
START_MINUTES = 5
LINES_TRAINED_PER_CORE_MINUTE = 1200
LINES_READ_PER_CORE_MINUTE = 1200
LINES_PER_MB_OF_PAGES = 50


def open_share(plan: Plan) -> float:
    """Return the share of a plan's runs that still have to be evaluated."""
    return sum(job.step == "evaluate" for job in plan.pending()) / len(plan.runs)


def local_threads(job: Job, settings: dict[str, Any], cores: int, open_share: float) -> int:
    """Share the cores of one machine among the jobs that can run side by side."""
    side_by_side = max(round(job.side_by_side * open_share), 1)
    return settings["cluster"]["threads"] or max(cores // side_by_side, 1)


def cluster_threads(job: Job, settings: dict[str, Any]) -> int:
    """Ask for as many cores as the largest minibatch keeps busy."""
    merge = settings["merge"]
    rules = parse_size_rules(merge["minibatch_size"] or USUAL_RULE).rules
    largest = max(sizes.largest for _, sizes in rules)
    return settings["cluster"]["threads"] or math.ceil(largest / merge["lines_per_task"])


def memory_mb(plan: Plan, threads: int) -> int:
    lines = _lines(plan.size)
    images = min(lines * MB_PER_DECODED_LINE, plan.settings["data"]["cache_mb"])
    return math.ceil(BASE_MB + MB_PER_THREAD * threads + MB_PER_LINE * lines + images)


def minutes(plan: Plan, job: Job, threads: int) -> int:
    settings = plan.settings_of(job.run)
    if job.step in TRAINING_STEPS:
        core_minutes = _lines_to_train(plan, job) / LINES_TRAINED_PER_CORE_MINUTE
        if job.step == "train_worker":
            core_minutes /= settings["distribute"]["workers"] * settings["distribute"]["rounds"]
    else:
        core_minutes = _lines(plan.size) / LINES_READ_PER_CORE_MINUTE
    wanted = math.ceil(START_MINUTES + core_minutes / threads)
    return min(wanted, settings["cluster"]["max_minutes"])


def _lines(size: DataSize) -> float:
    """Estimate the lines: two files each, or many in a page image."""
    return max(size.files / 2, size.megabytes * LINES_PER_MB_OF_PAGES) + size.rendered_lines


def _lines_to_train(plan: Plan, job: Job) -> float:
    """Take the count from the merge step. A dry run has none, and shows the time of one epoch."""
    counted = (plan.work / job.inputs["minibatches"][0]).with_suffix(".json")
    return read_document(counted)["lines_to_train"] if counted.exists() else _lines(plan.size)
