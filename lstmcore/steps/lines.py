"""Opening the corpus as the settings ask."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError


def open_corpus(path: Path, settings: Settings, fold: int | None) -> Corpus:
    """Open the corpus, with fold number `fold` (from 0) as its validation lines if one is given."""
    if fold is None:
        return Corpus(path, None, settings.data.cache_mb)
    if settings.folds is None or fold >= settings.folds:
        raise LstmcoreError(f"There is no fold {fold}. Set `folds` to a larger number.")
    return Corpus(path, (fold, settings.folds), settings.data.cache_mb)
