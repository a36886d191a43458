"""The evaluation step: the exported files, read as the installed Tesseract would read them."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lstmcore import hdf5
from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.fitting import unfit_lines
from lstmcore.corpus.store import Corpus
from lstmcore.engine.line_outputs import all_read
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.documents import Document, read_document, write_document
from lstmcore.evaluation.findings import error_findings, fault_findings, suspect_findings
from lstmcore.evaluation.lines import Lines
from lstmcore.evaluation.provenance import versions
from lstmcore.evaluation.scores import score
from lstmcore.evaluation.store import write_evaluation
from lstmcore.evaluation.summary import HELD_OUT, usage_command
from lstmcore.evaluation.suspects import UNRELATED, shortlist
from lstmcore.model.model import Model
from lstmcore.model.store import load_stored, read_notes, read_original
from lstmcore.progress import Progress
from lstmcore.tessformat.installed import followed_version, noise_generator
from lstmcore.tessformat.loading import load_model
from lstmcore.text.normalise import clean

Readings = dict[str, list[str]]
"""The texts of one set of lines, by kind of model: start, float or int8."""

PROMINENT_HISTORY = ("lines_trained", "training_seconds", "merging", "max_change")
CORRECTIONS = ("rollback", "restart")
ILLITERATE_CER = 50


def evaluate_run(
    corpus: Corpus,
    start: Path,
    best: Path,
    decisions: Path,
    float_model: Path,
    int8_model: Path,
    settings: Settings,
    output: Path,
    metrics_output: Path,
    key: str,
    cores: int | None = None,
    published: Path | None = None,
    tesseract: str | None = None,
) -> None:
    """Write evaluation.h5 and metrics.json.

    `published` is where users find the float file, and `tesseract` the version that they have.
    """
    version = followed_version(tesseract)
    delivery = read_document(decisions)
    models = _models(start, float_model, int8_model if delivery["int8"] else None)
    parts = {part: Lines.of(corpus, getattr(corpus, part)) for part in HELD_OUT}
    parts = {part: lines for part, lines in parts.items() if lines}
    suspects = settings.export.suspect_lines
    hardest = Lines.of(corpus, shortlist(corpus.train, _line_losses(best), corpus.texts, suspects))
    total = len(models) * sum(map(len, parts.values())) + len(hardest)
    with Workers(cores) as workers, Progress("Evaluating", total) as progress:
        readers = {
            kind: Recognizer(model, workers, version, options=settings.optimization)
            for kind, model in models.items()
        }
        readings = {
            part: {kind: _read(reader, lines, progress) for kind, reader in readers.items()}
            for part, lines in parts.items()
        }
        hardest_texts = _read(readers["float"], hardest, progress)

    unfit = unfit_lines(load_stored(start), corpus, corpus.train)
    published = published or settings.folder / f"{settings.name}.traineddata"
    metrics: Document = {
        "name": published.stem,
        **{part: _scores(parts[part], readings[part], settings.seed) for part in parts},
        **_training_record(read_notes(best), delivery),
        "usage": usage_command(published, models["float"].vertical),
        "network": str(models["float"].network),
        "lines": _line_counts(corpus, unfit),
        "data_hash": corpus.content_id,
        "noise_generator": noise_generator(version),
        "settings": settings.model_dump(mode="json"),
        "versions": versions(),
        "id": key,
    }
    findings = _errors(corpus, parts, readings, settings) | fault_findings(corpus.faults + unfit)
    if "validation" in parts:
        hardest += parts["validation"]
        hardest_texts += readings["validation"]["float"]
    findings["suspects"] = suspect_findings(hardest, hardest_texts, suspects)
    metrics["notes"] += _advice(metrics, findings["suspects"])
    columns = {
        part: {"name": lines.names, "truth": lines.truths, **readings[part]}
        for part, lines in parts.items()
    }
    write_evaluation(output, key, metrics, findings, columns)
    write_document(metrics_output, metrics)


def _models(start: Path, float_model: Path, int8_model: Path | None) -> dict[str, Model]:
    models = {
        "start": read_original(start),
        "float": load_model(float_model),
        "int8": load_model(int8_model) if int8_model else None,
    }
    return {kind: model for kind, model in models.items() if model}


def _line_counts(corpus: Corpus, unfit: list[Fault]) -> Document:
    """Count the training lines that the network could not take as rejected, as `check` does."""
    counts = corpus.summary()
    kinds = Counter(counts["rejected_by_kind"]) + Counter(fault.kind for fault in unfit)
    return counts | {
        "usable": counts["usable"] - len(unfit),
        "train": counts["train"] - len(unfit),
        "rejected": kinds.total(),
        "rejected_by_kind": dict(kinds),
    }


def _line_losses(best: Path) -> NDArray[np.float32]:
    with hdf5.open_file(best, "model") as file:
        return file["line_losses"][()]


def _read(reader: Recognizer, lines: Lines, progress: Progress) -> list[str]:
    texts = []
    for text in reader.stream_texts(lines.images):
        texts.append(text)
        progress.advance(1)
    return [clean(text) for text in all_read(texts)]


def _scores(lines: Lines, readings: Readings, seed: int) -> Document:
    """Give the float model's figures at the top, and each model's under `models`."""
    models = {kind: score(lines.truths, texts, seed) for kind, texts in readings.items()}
    return models["float"] | {"models": models}


def _training_record(notes: Document, delivery: Document) -> Document:
    history = notes["history"]
    return {
        **{name: history[name] for name in PROMINENT_HISTORY},
        "training": {name: history[name] for name in history if name not in PROMINENT_HISTORY},
        "start_model": notes["start_model"],
        "new_characters": notes["new_characters"] if notes["fine_tuning"] else {},
        "delivery": {name: delivery[name] for name in delivery if name != "notes"},
        "notes": [*delivery["notes"], *notes["warnings"], *_corrections(history)],
    }


def _corrections(history: Document) -> list[str]:
    count = sum(event["kind"] in CORRECTIONS for event in history["events"])
    if not count:
        return []
    return [
        f"Training went wrong {counted(count, 'time')}, and went back to an earlier state at a "
        "lower rate. If you set train.learning_rate, lower it."
    ]


def _advice(metrics: Document, suspects: list[Document]) -> list[str]:
    if "validation" in metrics and metrics["validation"]["cer"] > ILLITERATE_CER:
        return [
            "The model has not learnt to read. Train for more epochs or on more lines, "
            "or give a start model."
        ]
    if unrelated := sum(line["disagreement"] >= 100 * UNRELATED for line in suspects):
        return [
            f"The model reads {counted(unrelated, 'line')} as quite another text than was "
            "transcribed. See the probably wrong transcriptions in the report."
        ]
    return []


def _errors(
    corpus: Corpus, parts: dict[str, Lines], readings: dict[str, Readings], settings: Settings
) -> Document:
    held_out = sum(parts.values(), Lines([], [], []))
    return error_findings(
        held_out,
        _joined(readings.values(), "float"),
        settings.export.worst_lines,
        before=_joined(readings.values(), "start"),
        training_texts=(corpus.texts[index] for index in corpus.train),
    )


def _joined(readings: Iterable[Readings], kind: str) -> list[str]:
    return [text for texts in readings for text in texts.get(kind, ())]
