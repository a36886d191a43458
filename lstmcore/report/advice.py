"""What to do next, going by the evidence of a run."""

import math
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from lstmcore.documents import Document
from lstmcore.evaluation.scores import HELD_OUT
from lstmcore.report.differences import visible

RARE = 10  # A character with fewer examples than this is not learnt well.
CHARACTERS_NAMED = 15
GOOD_ENOUGH = 0.3  # CER; below it, most of what is left are faults of the transcriptions.
SMALL_SET = 1000
CLEARLY_CLOSER = 0.7


def next_steps(
    metrics: Document, findings: Document, texts: Iterable[str], start_models: list[Document]
) -> list[str]:
    """`texts` are those trained on, and `start_models` the installed ones' errors, best first."""
    scores = next((metrics[part] for part in HELD_OUT if part in metrics), None)
    if scores is None:
        return []
    return [
        *_length_or_lines(metrics, scores),
        *_characters(findings["characters"], Counter("".join(texts))),
        *_start_model(metrics, start_models),
    ]


def _length_or_lines(metrics: Document, scores: Document) -> Iterator[str]:
    """A model that misreads its own training lines needs time, and any other needs new lines."""
    own, cer, lines = metrics["training_sample"]["cer"], scores["cer"], metrics["lines"]["train"]
    evidence = f"The CER is {own:.2f}% on lines that the model was trained on, and {cer:.2f}% on"
    if scores["cer_interval"][1] < GOOD_ENOUGH:
        yield "Few errors are left. Look at the probably wrong transcriptions before anything else."
    elif own > max(cer / 2, GOOD_ENOUGH):
        epochs = math.ceil(2 * metrics["training"]["epochs"])
        yield (
            f"Train for longer, with --epochs {epochs} (passes over the lines). {evidence} others: "
            "it has more to learn."
        )
    else:
        yield f"Transcribe more lines: a longer run would gain little. {evidence} others."
        if lines < SMALL_SET and not metrics["settings"]["untranscribed"]:
            yield "Give further scans as --untranscribed. That takes minutes, and no transcribing."


def _characters(rows: list[Document], trained: Counter[str]) -> Iterator[str]:
    missed = [
        row["character"] for row in rows if row["missed"] and trained[row["character"]] < RARE
    ]
    rare = [character for character, count in reversed(trained.most_common()) if count < RARE / 3]
    for characters, reason in (
        (missed, "were misread, and are rare in training"),
        ([each for each in rare if each not in missed], "hardly occur in training"),
    ):
        if characters:
            shown = " ".join(map(visible, characters[:CHARACTERS_NAMED]))
            more = len(characters) - CHARACTERS_NAMED
            shown += f" (and {more:,} more)" * (more > 0)
            yield f"Add lines with these characters, which {reason}: {shown}"


def _start_model(metrics: Document, candidates: list[Document]) -> Iterator[str]:
    if not candidates:
        return
    best, own = candidates[0], metrics["start_sample_cer"]
    option = f"--start-model {shlex.quote(best['name'])}"
    reads = f"As it is, it reads your lines with a CER of {best['cer']:.1f}%"
    if own is None and best["cer"] < 50:
        yield f"Try {option}: with few lines, a start model saves most errors. {reads}."
    elif own is not None and best["cer"] < CLEARLY_CLOSER * own:
        yield f"Try {option}. {reads}, and the one that you gave with {own:.1f}%."
