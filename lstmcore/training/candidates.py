"""The best weights on the validation lines so far, and their named checkpoints."""

from dataclasses import replace
from pathlib import Path

from lstmcore.progress import log_detail
from lstmcore.training.history import Errors
from lstmcore.training.state import Candidate
from lstmcore.training.trainer import Trainer
from lstmcore.training.validation import rank


def validate_and_keep(trainer: Trainer, folder: Path) -> Errors:
    """Score the current weights for the last review, and keep them if they are among the best."""
    state, score = trainer.state, trainer.validate()
    review = state.history.reviews[-1] = replace(state.history.reviews[-1], validation=score)
    log_detail(
        f"{review.line} CER train={review.errors.cer:.3f}%, WER train={review.errors.wer:.3f}%, "
        f"validation CER={score.cer:.3f}%, WER={score.wer:.3f}%"
    )
    new = Candidate(review.lines, score, state.learner.weights.copy())
    ranked = sorted([new, *state.candidates], key=lambda candidate: rank(candidate.score))
    state.candidates = ranked[: trainer.recipe.settings.keep_checkpoints]
    if any(candidate is new for candidate in state.candidates):
        trainer.save(folder / f"{new.name}.h5")
        prune(folder, state.candidates)
    return score


def prune(folder: Path, candidates: list[Candidate]) -> None:
    """Delete the named checkpoints of all other weights, and those that were left half written."""
    kept = {candidate.name for candidate in candidates}
    for path in (*folder.glob("best_[0-9]*_[0-9]*.h5"), *folder.glob(".best_*.tmp")):
        if path.stem not in kept:
            path.unlink(missing_ok=True)
