"""Scoring a list of lines, and printing the result as `lstmeval` does."""

from collections import Counter
from pathlib import Path

from lstmcore.adapters.flags import say
from lstmcore.corpus.checks import Line
from lstmcore.corpus.faults import Fault
from lstmcore.corpus.sources import read_lines
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.bags import BagScore, mean_rates, score_as_lstmeval
from lstmcore.tessformat.installed import find_model, noise_generator
from lstmcore.tessformat.loading import file_kind, load_model


def print_scores(model_name: str, starter: str, listing: Path, verbosity: int) -> None:
    """Score each usable line once, and name the others."""
    if not starter and file_kind(find_model(model_name)) == "checkpoint":
        raise LstmcoreError(
            f"{model_name}: a checkpoint of Tesseract's own has no alphabet. "
            "Give the starter that it was trained with as --traineddata."
        )
    model = load_model(model_name, starter or None)
    lines = _in_turn(_usable_lines(listing))
    with Workers() as workers:
        images, truths = [line.image for line in lines], [line.text for line in lines]
        scores = score_as_lstmeval(model, workers, images, truths, noise_generator())
    for line, score in zip(lines, scores, strict=True):
        if isinstance(score, BagScore):
            _print_line(score, verbosity)
        else:
            say(f"Skipped {line.name}: {score}")
    rates = mean_rates(scores)
    if rates is None:
        raise LstmcoreError(
            f"{listing}: no line could be scored. Check the list, and that the model's alphabet "
            "covers its text."
        )
    say(f"BCER eval={rates[0]:f}, BWER eval={rates[1]:f}")


def _usable_lines(listing: Path) -> list[Line]:
    lines = []
    for found in read_lines([listing]):
        if not isinstance(found, Fault):
            lines.append(found)
        elif found.rejected:
            say(f"Skipped {found}")
    return lines


def _in_turn(lines: list[Line]) -> list[Line]:
    """Take one line from each file in turn, as Tesseract does. A line's place seeds its noise."""
    taken: Counter[str] = Counter()

    def turn(line: Line) -> int:
        file, separator, _ = line.name.rpartition(".lstmf#")
        taken[file if separator else line.name] += 1
        return taken[file if separator else line.name]

    return sorted(lines, key=turn)


def _print_line(score: BagScore, verbosity: int) -> None:
    detail = verbosity + (score.truth != score.text)
    if verbosity > 0 and detail > 1:
        say(f"Truth:{score.truth}\nOCR  :{score.text}")
    if detail > 2:
        say(f"Line BCER={score.bcer:f}, BWER={score.bwer:f}\n")
