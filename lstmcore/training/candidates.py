"""The best weights on the validation lines so far, and their named checkpoints."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lstmcore.documents import read_document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.files import remove_leftovers
from lstmcore.progress import log_detail
from lstmcore.training.history import Errors
from lstmcore.training.state import Candidate
from lstmcore.training.trainer import Trainer
from lstmcore.training.validation import rank

WRITTEN = ".written.json"  # Lists our checkpoints, for the folder may hold the user's too.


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
        path, ours = folder / f"{new.name}.h5", _written(folder)
        if new.name in ours or not path.exists():
            write_document(folder / WRITTEN, {"names": sorted({*ours, new.name})})
            trainer.save(path)
        prune(folder, state.candidates)
    return score


def prune(folder: Path, candidates: list[Candidate]) -> None:
    """Delete the named checkpoints of all other weights, and those that were left half written."""
    kept, ours = {candidate.name for candidate in candidates}, _written(folder)
    for name in ours:
        remove_leftovers(folder / f"{name}.h5")
    if ours - kept:
        for name in ours - kept:
            (folder / f"{name}.h5").unlink(missing_ok=True)
        write_document(folder / WRITTEN, {"names": sorted(ours & kept)})


def _written(folder: Path) -> set[str]:
    with suppress(LstmcoreError):
        return set(read_document(folder / WRITTEN)["names"])
    return set()
