"""Copy one run's results to where the user looks, with a record of what made them."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.evaluation.provenance import versions
from lstmcore.steps import layout
from lstmcore.steps.publishing import deliver


def run(
    *,
    settings: Settings,
    key: str,
    best: Path,
    model: Path,
    metrics: Path,
    report: Path,
    destination: Path,
    output: Path,
    data_hash: str | None = None,
    fold: int | None = None,
) -> None:
    published = layout.model_file(destination, settings.name)
    files = {
        published.name: model,
        layout.fast_model(published).name: layout.fast_model(model),
        layout.METRICS: metrics,
        layout.REPORT: report,
        layout.SUSPECTS: report.with_name(layout.SUSPECTS),
        f"{layout.CHECKPOINTS}/best.h5": best,
    }
    record = {
        "key": key,
        "data_hash": data_hash,
        "fold": fold,
        "versions": versions(),
        "settings": settings.model_dump(mode="json"),
    }
    deliver(files, destination, record, output)
