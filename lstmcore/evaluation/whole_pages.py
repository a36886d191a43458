"""Scoring one model on pages of any kind of ground truth."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.faults import Fault, refusal
from lstmcore.corpus.rules import Rules
from lstmcore.corpus.scan import scan_all
from lstmcore.documents import Document
from lstmcore.engine.workers import Workers
from lstmcore.pages.scoring import MODES, VERTICAL_MODES, score_pages
from lstmcore.pages.texts import text_pages
from lstmcore.pages.truth import TruePage, outlined_pages, text_page
from lstmcore.tessformat.installed import find_model
from lstmcore.tessformat.loading import file_kind, load_model
from lstmcore.tessformat.traineddata import write_traineddata


def evaluate_pages(
    model: str | Path,
    sources: Sequence[Path],
    modes: Sequence[int],
    settings: Settings,
    starter: Path | None = None,
    cores: int | None = None,
) -> tuple[Document, list[Fault]]:
    """Return the scores in the installed Tesseract, and the faults of what is left out.

    Without `modes`, those are tried that suit the model.
    """
    path, scans = find_model(model), list(scan_all(sources))
    loaded = load_model(path, starter)
    found = [*(fault for scan in scans for fault in scan.faults), *outlined_pages(scans)]
    found += [text_page(page, settings.pages.hyphen) for page in text_pages(scans)]
    pages = [page for page in found if isinstance(page, TruePage)]
    modes = [*dict.fromkeys(modes)] or (VERTICAL_MODES if loaded.vertical else MODES)
    with tempfile.TemporaryDirectory(prefix="lstmcore-") as folder, Workers(cores) as workers:
        file = path
        if file_kind(path) != "traineddata":
            write_traineddata(file := Path(folder, "model.traineddata"), loaded)
        rewrite = Rules(settings.data.replace).rewritten
        scores, faults = score_pages(pages, {path.stem: file}, modes, workers, rewrite)
    faults = [fault for fault in found if isinstance(fault, Fault) and fault.rejected] + faults
    if scores is None:
        raise refusal(
            f"{sources[0]}: there is no whole page to score. Give page images with their plain "
            "text, or with PAGE, ALTO, hOCR or .box files. For lines, leave out --pages.",
            faults,
        )
    return scores, faults
