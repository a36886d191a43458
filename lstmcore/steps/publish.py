"""Copy one run's results to where the user looks, with a record of what made them."""

from lstmcore.corpus.store import Corpus
from lstmcore.documents import read_document
from lstmcore.evaluation.rerun import Publication
from lstmcore.runfolder import layout
from lstmcore.steps import Input, Job, Output


def run(
    job: Job,
    corpus: Corpus,
    best: Input,
    model: Input,
    fast_model: Input,
    metrics: Input,
    report: Input,
    suspects: Input,
    output: Output,
) -> None:
    names = layout.published_names(job.settings.name)
    sources = model, fast_model, metrics, report, suspects, best
    files = {name: path for name, path in zip(names, sources, strict=True) if path.stat().st_size}
    figures = read_document(metrics)
    record = {name: figures[name] for name in ("data_hash", "versions", "settings")}
    record |= {"key": figures["id"], "fold": job.facts.get("fold")}
    record["run"] = job.facts.get("run", layout.ONLY_RUN)
    publication = Publication(job.destination, job.settings.name, files, corpus)
    publication.publish(record, output, job.cores)
