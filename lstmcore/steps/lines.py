"""Opening the corpus as the settings ask."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError


def open_corpus(path: Path, settings: Settings, fold: int | None) -> Corpus:
    """Open the corpus, with fold number `fold` (from 0) as its validation lines if one is given."""
    if fold is None:
        return Corpus(path, None, settings.data.cache_mb)
    folds = settings.folds or 0
    if fold not in range(folds):
        raise LstmcoreError(f"There is no fold {fold}. Folds count from 0 and stay below `folds`.")
    return Corpus(path, (fold, folds), settings.data.cache_mb)
