"""Score the exported files on held-out lines, read as the installed Tesseract would read them."""

from collections import Counter

from lstmcore import hdf5
from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.fitting import unfit_lines
from lstmcore.corpus.splitting import SEEN_BEFORE
from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, read_document, write_document
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.provenance import versions
from lstmcore.evaluation.scores import HELD_OUT, ILLITERATE_CER, own_cer
from lstmcore.evaluation.scoring import Scored, read_and_score
from lstmcore.evaluation.store import write_evaluation
from lstmcore.evaluation.suspects import UNRELATED, shortlist
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored, read_notes, read_original
from lstmcore.progress import Progress
from lstmcore.report.findings import error_findings, fault_findings, suspect_findings
from lstmcore.report.summary import usage_command
from lstmcore.runfolder import layout
from lstmcore.steps import Input, Job, Output
from lstmcore.tessformat.installed import followed_version, noise_generator
from lstmcore.tessformat.loading import load_model

PROMINENT_HISTORY = ("lines_trained", "training_seconds", "merging", "max_change")
CORRECTIONS = ("rollback", "restart")


def run(
    job: Job,
    corpus: Corpus,
    start: Input,
    best: Input,
    model: Input,
    fast_model: Input,
    decisions: Input,
    evaluation: Output,
    metrics: Output,
    pages: Input | None = None,
) -> None:
    settings = job.settings
    version = followed_version(job.facts.get("tesseract"))
    delivery = read_document(decisions)
    models = {"start": original} if (original := read_original(start)) else {}
    models["float"] = load_model(model)
    if delivery["int8"]:
        models["int8"] = load_model(fast_model)
    parts = {part: LineSet.of(corpus, getattr(corpus, part)) for part in HELD_OUT}
    parts = {part: lines for part, lines in parts.items() if lines}
    suspects = settings.export.suspect_lines
    with hdf5.open_file(best, "model") as file:
        losses = file["line_losses"][()]
    hardest = LineSet.of(corpus, shortlist(corpus.train, losses, corpus.texts, suspects))
    total = len(models) * sum(map(len, parts.values())) + len(hardest)
    with Workers(job.cores) as workers, Progress("Evaluating", total) as progress:
        readers = {
            kind: Recognizer(each, workers, version, options=settings.optimization)
            for kind, each in models.items()
        }
        readings = {
            part: {
                kind: read_and_score(reader, lines, settings.seed, progress)
                for kind, reader in readers.items()
            }
            for part, lines in parts.items()
        }
        hardest_texts = read_and_score(readers["float"], hardest, progress=progress).texts

    unfit = unfit_lines(load_stored(start), corpus, corpus.train)
    published = layout.model_file(job.destination, settings.name)
    figures: Document = {
        "name": published.stem,
        **{part: _scores(readings[part]) for part in parts},
        **_training_record(read_notes(best), delivery),
        "usage": usage_command(published, models["float"].vertical),
        "network": str(models["float"].network),
        "lines": _line_counts(corpus, unfit),
        "data_hash": corpus.content_id,
        "noise_generator": noise_generator(version),
        "settings": job.facts.get("all_settings") or settings.model_dump(mode="json"),
        "versions": versions(),
        "id": job.key,
    }
    if whole_pages := read_document(pages) if pages else None:
        mode = next(iter(whole_pages.values()))["recommended_psm"]
        figures |= {"pages": whole_pages, "usage": usage_command(published, False, mode)}
    before, after = (
        [text for part in readings.values() if kind in part for text in part[kind].texts]
        for kind in ("start", "float")
    )
    held_out = sum(parts.values(), LineSet([], [], []))
    trained_on = (corpus.texts[index] for index in corpus.train)
    findings = error_findings(held_out, after, settings.export.worst_lines, before, trained_on)
    findings |= fault_findings(corpus.faults + unfit)
    if "validation" in parts:
        hardest += parts["validation"]
        hardest_texts += readings["validation"]["float"].texts
    findings["suspects"] = suspect_findings(hardest, hardest_texts, suspects)
    figures["notes"] += _flattery(corpus) + _advice(figures, findings["suspects"])
    columns = {
        part: {"name": lines.names, "truth": lines.truths}
        | {kind: scored.texts for kind, scored in readings[part].items()}
        for part, lines in parts.items()
    }
    write_evaluation(evaluation, job.key, figures, findings, columns)
    write_document(metrics, figures)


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


def _scores(readings: dict[str, Scored]) -> Document:
    """Give the float model's figures at the top, and each model's under `models`."""
    models = {kind: scored.scores for kind, scored in readings.items()}
    return models["float"] | {"models": models}


def _training_record(notes: Notes, delivery: Document) -> Document:
    history = notes.history
    return {
        **{name: history[name] for name in PROMINENT_HISTORY},
        "training": {name: history[name] for name in history if name not in PROMINENT_HISTORY},
        "start_model": notes.start_model,
        "new_characters": notes.new_characters if notes.fine_tuning else {},
        "delivery": {name: delivery[name] for name in delivery if name != "notes"},
        "notes": [*delivery["notes"], *notes.warnings, *_corrections(history)],
    }


def _corrections(history: Document) -> list[str]:
    count = sum(event["kind"] in CORRECTIONS for event in history["events"])
    if not count:
        return []
    return [
        f"Training went wrong {counted(count, 'time')}, and went back to an earlier state at a "
        "lower rate. If you set train.learning_rate, lower it."
    ]


def _flattery(corpus: Corpus) -> list[str]:
    return [
        "The start model was trained on held-out lines, so the figures are too good. "
        f"{fault.remedy}"
        for fault in corpus.faults
        if fault.kind == SEEN_BEFORE
    ]


def _advice(metrics: Document, suspects: list[Document]) -> list[str]:
    if own_cer(metrics) > ILLITERATE_CER:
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
