"""Compare the runs of a sweep or a cross-validation in one table, and publish the best."""

import json
import logging
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.rerun import Publication
from lstmcore.runfolder import layout
from lstmcore.spreadsheet import write_table
from lstmcore.steps import Input, Job, Output

log = logging.getLogger(__name__)

FIGURES = (
    "validation_cer",
    "validation_cer_low",
    "validation_cer_high",
    "validation_wer",
    "test_cer",
    "test_wer",
    "lines_trained",
    "training_seconds",
)


@dataclass(frozen=True)
class RunResult:
    """A finished run. Runs with equal `varied` settings are the folds of one group."""

    name: str
    metrics: Path
    varied: dict[str, Any] = field(default_factory=dict)
    fold: int | None = None


def run(
    job: Job,
    corpus: Corpus,
    receipts: list[Input],
    metrics: list[Input],
    table: Output,
    comparison: Output,
    receipt: Output,
) -> None:
    if "runs" not in job.facts:
        raise LstmcoreError("Only the workflow knows a sweep's runs. Give this step --frozen.")
    runs = zip(job.facts["runs"], metrics, strict=True)
    results = [RunResult(name, file, varied, fold) for (name, varied, fold), file in runs]
    best = compare_runs(results, table, comparison)
    record = read_document(receipts[results.index(best)])
    files = {name: job.destination / layout.RUNS / best.name / name for name in record["files"]}
    files |= {layout.COMPARISON: table, layout.COMPARISON_JSON: comparison}
    record |= {"run": layout.WHOLE_SWEEP, "best_run": best.name}
    fold = None if best.fold is None else (best.fold, job.settings.folds or 0)
    with Corpus(corpus.path, fold) as lines:
        publication = Publication(job.destination, job.settings.name, files, lines)
        publication.publish(record, receipt, job.cores)


def compare_runs(runs: Sequence[RunResult], table_output: Path, json_output: Path) -> RunResult:
    """Write the comparison and return the best run of the best group, by validation CER alone."""
    rows = sorted((_row(run) for run in runs), key=lambda row: row["validation_cer"])
    groups = _groups(rows)
    best = groups[0]["runs"][0]
    write_document(json_output, {"best": best, "groups": groups, "runs": rows})
    _write_rows(table_output, rows, groups, best)
    log.info("Characters misread on the validation lines:")
    for group in groups:
        log.info("  %s", describe_group(group))
    log.info("The best run is %s. What follows is its result.", best)
    return next(run for run in runs if run.name == best)


def describe_group(group: Document) -> str:
    """Give the settings and the validation CER of one entry of `groups` on one line."""
    label = ", ".join(f"{key}={value}" for key, value in group["varied"].items()) or "all runs"
    text = f"{label}: {group['validation_cer']:.2f}%"
    if group["validation_cer_deviation"] is not None:
        text += f" ± {group['validation_cer_deviation']:.2f} over {len(group['runs'])} runs"
    return text


def _row(run: RunResult) -> Document:
    metrics = read_document(run.metrics)
    if "validation" not in metrics:
        raise LstmcoreError(
            f"{run.metrics}: the run has no validation lines, so it cannot be compared. "
            "Give more ground truth or fewer folds."
        )
    validation, test = metrics["validation"], metrics.get("test", {})
    figures = (
        validation["cer"],
        *validation["cer_interval"],
        validation["wer"],
        test.get("cer"),
        test.get("wer"),
        metrics["lines_trained"],
        metrics["training_seconds"],
    )
    identity = {"name": run.name, "varied": run.varied, "fold": run.fold}
    return identity | dict(zip(FIGURES, figures, strict=True))


def _groups(rows: list[Document]) -> list[Document]:
    """Summarise rows of equal settings, best group first; `rows` come best first."""
    members: dict[str, list[Document]] = {}
    for row in rows:
        members.setdefault(json.dumps(row["varied"], sort_keys=True), []).append(row)
    groups = []
    for group in members.values():
        rates = [row["validation_cer"] for row in group]
        groups.append(
            {
                "varied": group[0]["varied"],
                "runs": [row["name"] for row in group],
                "validation_cer": statistics.fmean(rates),
                "validation_cer_deviation": statistics.stdev(rates) if len(rates) > 1 else None,
            }
        )
    return sorted(groups, key=lambda group: group["validation_cer"])


def _write_rows(path: Path, rows: list[Document], groups: list[Document], best: str) -> None:
    keys = sorted({key for row in rows for key in row["varied"]})
    by_name = {row["name"]: row for row in rows}
    write_table(
        path,
        ["run", "best", *keys, "fold", *FIGURES, "group_cer", "group_cer_deviation"],
        (
            [
                name,
                "yes" if name == best else "",
                *(group["varied"].get(key) for key in keys),
                *(by_name[name][figure] for figure in ("fold", *FIGURES)),
                group["validation_cer"],
                group["validation_cer_deviation"],
            ]
            for group in groups
            for name in group["runs"]
        ),
    )
