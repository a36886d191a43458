"""report.html: one file that needs no network and runs no script."""

import json
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from lstmcore.corpus.faults import counted
from lstmcore.documents import Document
from lstmcore.evaluation.scores import HELD_OUT, ILLITERATE_CER
from lstmcore.evaluation.store import read_evaluation
from lstmcore.files import write_atomically
from lstmcore.report import page_scores
from lstmcore.report.charts import learning_charts
from lstmcore.report.differences import character_names, marked, visible
from lstmcore.report.summary import MODEL_LABELS, caution
from lstmcore.spreadsheet import write_table
from lstmcore.text.bidi import direction_of_line

SUSPECT_COLUMNS = {
    "name": "line",
    "disagreement": "disagreement_percent",
    "truth": "transcription",
    "text": "reading",
    "resembles": "reading_matches_line",
}


def write_report(evaluation: Path, output: Path, suspects_output: Path | None = None) -> None:
    """Write the report of a run, and its probably wrong transcriptions as a table."""
    metrics, findings = read_evaluation(evaluation)
    parts = {f"{part} lines": metrics[part] for part in HELD_OUT if part in metrics}
    if suspects_output:
        # Each fault comes once before any comes again.
        suspects = findings["suspects"]
        repeats = [line | other for line in suspects for other in line.get("repeats", ())]
        rows = ([line[key] for key in SUSPECT_COLUMNS] for line in (*suspects, *repeats))
        write_table(suspects_output, list(SUSPECT_COLUMNS.values()), rows)
    write_page(output, metrics, parts, findings)


def write_page(
    output: Path, metrics: Document, parts: dict[str, Document], findings: Document
) -> None:
    """Fill the template. `parts` has the scores of each set of lines, the most telling first."""
    history = metrics.get("training")
    html = (
        templates()
        .get_template("report.html")
        .render(
            metrics=metrics,
            parts=parts,
            findings=findings,
            history=history,
            charts=learning_charts(history) if history else [],
            labels=MODEL_LABELS,
        )
    )
    # A file name that is not UTF-8 holds surrogates.
    write_atomically(output, html.encode(errors="backslashreplace"))


@cache
def templates() -> jinja2.Environment:
    """Compile the templates, once."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lstmcore.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(marked=marked, zip=zip, caution=caution)
    environment.globals.update(
        counted=counted, page_scores=page_scores, illiterate_cer=ILLITERATE_CER
    )
    environment.filters.update(
        visible=visible,
        names=character_names,
        direction=direction_of_line,
        flat=_flat,
        quoted=shlex.quote,
        number=_number,
        duration=_duration,
        percent=lambda value: f"{value:.2f}%",
    )
    for name in environment.list_templates():
        environment.get_template(name)
    return environment


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _duration(seconds: float) -> str:
    unit, length = ("second", 1) if seconds < 120 else ("minute", 60)
    return counted(max(round(seconds / length), 1), unit)


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield dotted keys with their values as a settings file would spell them."""
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else _json(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
