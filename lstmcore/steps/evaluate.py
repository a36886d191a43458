"""Score the exported files on held-out lines, read as the installed Tesseract would read them."""

from collections import Counter
from functools import cache, partial

from lstmcore import hdf5
from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.fitting import unfit_lines
from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, read_document, write_document
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.provenance import versions
from lstmcore.evaluation.scores import HELD_OUT, ILLITERATE_CER, own_cer
from lstmcore.evaluation.scoring import Scored, read_and_score
from lstmcore.evaluation.store import write_evaluation
from lstmcore.evaluation.suspects import UNRELATED, log_odds, shortlist
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored, read_notes, read_original
from lstmcore.model.trained_lines import has_seen
from lstmcore.pages.choosing import language_of, rank_on_lines
from lstmcore.progress import Progress
from lstmcore.report.advice import GOOD_ENOUGH, next_steps
from lstmcore.report.findings import error_findings, fault_findings, suspect_findings
from lstmcore.report.summary import usage_command
from lstmcore.runfolder import layout
from lstmcore.steps import Input, Job, Output
from lstmcore.tessformat.installed import followed_version, noise_generator
from lstmcore.tessformat.loading import load_model
from lstmcore.training.start_model import training_sample

PROMINENT_HISTORY = ("lines_trained", "training_seconds", "merging", "max_change")
CORRECTIONS = ("rollback", "restart")
FEWEST_LINES_FOR_ADVICE = 4000
FINISHED = (
    "The validation figures are those of the model before it went on to train on these lines too. "
    "The delivered one has learnt from all lines, and usually reads new ones somewhat better."
)


def run(
    job: Job,
    corpus: Corpus,
    start: Input,
    best: Input,
    model: Input,
    fast_model: Input,
    measured: Input,
    decisions: Input,
    evaluation: Output,
    metrics: Output,
    pages: Input | None = None,
) -> None:
    settings = job.settings
    version = followed_version(job.facts.get("tesseract"))
    delivery, notes = read_document(decisions), read_notes(best)
    models = {"start": original} if (original := read_original(start)) else {}
    models["float"] = load_model(model)
    if delivery["int8"]:
        models["int8"] = load_model(fast_model)
    judged = {"test": models, "validation": models}
    if delivery["finished_on_all_lines"]:
        unaware = load_model(measured)
        judged["validation"] = models | {"float": unaware}
        if delivery["int8"]:
            judged["validation"]["int8"] = unaware.to_int8()
    parts = {part: LineSet.of(corpus, getattr(corpus, part)) for part in HELD_OUT}
    parts = {part: lines for part, lines in parts.items() if lines}
    suspects = settings.export.suspect_lines
    with hdf5.open_file(best, "model") as file:
        losses = file["line_losses"][()]
    hardest = LineSet.of(corpus, shortlist(corpus.train, losses, corpus.texts, suspects))
    sample = training_sample(corpus)
    total = len(models) * sum(map(len, parts.values())) + len(hardest) + len(sample)
    with Workers(job.cores) as workers, Progress("Reading", total) as progress:
        reader = cache(
            partial(Recognizer, workers=workers, version=version, options=settings.optimization)
        )
        read = partial(read_and_score, seed=settings.seed, progress=progress)
        readings = {
            part: {kind: read(reader(each), lines) for kind, each in judged[part].items()}
            for part, lines in parts.items()
        }
        own = read(reader(models["float"]), sample)
        # A model that cannot even read its training lines is no judge of their transcriptions.
        can_judge = own.cer <= ILLITERATE_CER
        doubted = read(reader(models["float"]), hardest if can_judge else LineSet([], [], []))
        odds = log_odds(reader(models["float"]), doubted)
        if can_judge and "validation" in parts:
            odds += log_odds(reader(judged["validation"]["float"]), readings["validation"]["float"])
            doubted += readings["validation"]["float"]
        others = _other_start_models(corpus, sample, notes, readings, workers)

    unfit = unfit_lines(load_stored(start), corpus, corpus.train)
    published = layout.model_file(job.destination, settings.name)
    figures: Document = {
        "name": published.stem,
        **{part: _scores(readings[part]) for part in parts},
        **_training_record(notes, delivery),
        "training_sample": own.scores,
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
    also = corpus.validation if delivery["finished_on_all_lines"] else ()
    trained_on = [corpus.texts[index] for index in (*corpus.train, *also)]
    findings = error_findings(held_out, after, settings.export.worst_lines, before, trained_on)
    findings |= fault_findings(corpus.faults + unfit)
    findings["suspects"] = suspect_findings(doubted, odds, suspects)
    figures["next_steps"] = next_steps(figures, findings, trained_on, others)
    warnings = [*notes.warnings, *_corrections(notes.history), *_flattery(original, corpus)]
    warnings += _advice(figures, findings["suspects"])
    figures["notes"] += warnings
    figures["warnings"] = delivery["warnings"] + warnings
    columns = {
        part: {"name": lines.names, "truth": lines.truths}
        | {kind: scored.texts for kind, scored in readings[part].items()}
        for part, lines in parts.items()
    }
    write_evaluation(evaluation, job.key, figures, findings, columns)
    write_document(metrics, figures)


def _other_start_models(
    corpus: Corpus,
    sample: LineSet,
    notes: Notes,
    readings: dict[str, dict[str, Scored]],
    workers: Workers,
) -> list[Document]:
    """Try the installed models, unless the run was too short or too good for that to be of use."""
    cer = min((each["float"].cer for each in readings.values()), default=0)
    if notes.history["lines_trained"] < FEWEST_LINES_FOR_ADVICE or cer < GOOD_ENOUGH:
        return []
    digests = corpus.digests(corpus.train)
    ranked = rank_on_lines(sample.images, sample.truths, workers, digests, only_close=True)
    return [{"name": language_of(path), "cer": error} for path, error in ranked]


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
        "start_sample_cer": notes.start_cer,
        "new_characters": notes.new_characters if notes.fine_tuning else {},
        "delivery": {n: each for n, each in delivery.items() if n not in ("notes", "warnings")},
        "notes": [*[FINISHED] * delivery["finished_on_all_lines"], *delivery["notes"]],
    }


def _corrections(history: Document) -> list[str]:
    count = sum(event["kind"] in CORRECTIONS for event in history["events"])
    if not count:
        return []
    return [
        f"Training went wrong {counted(count, 'time')}, and went back to go on in smaller steps. "
        "If you set train.learning_rate, lower it."
    ]


def _flattery(start: Model | None, corpus: Corpus) -> list[str]:
    return [
        f"The start model was trained on {part} lines, so those figures are too good. "
        f"Add new lines, or give others as --{part}-data."
        for part in HELD_OUT
        if start and has_seen(start.trained_lines, corpus.digests(getattr(corpus, part)))
    ]


def _advice(metrics: Document, suspects: list[Document]) -> list[str]:
    if own_cer(metrics) > ILLITERATE_CER:
        return [
            "The model has not learnt to read. Check that the transcriptions match their images. "
            "Then give a --start-model, more lines, or more passes over them (--epochs)."
        ]
    if unrelated := sum(line["disagreement"] >= 100 * UNRELATED for line in suspects):
        return [
            f"The model reads {counted(unrelated, 'line')} as quite another text than was "
            "transcribed. See the probably wrong transcriptions in the report."
        ]
    return []
