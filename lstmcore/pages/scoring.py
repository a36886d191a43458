"""The error rate of whole pages in the installed Tesseract, in its segmentation modes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from lstmcore.corpus.faults import Fault
from lstmcore.documents import Document
from lstmcore.engine.workers import Workers
from lstmcore.errors import InputError
from lstmcore.pages import tesseract
from lstmcore.pages.memory import BYTES_TO_READ, with_room
from lstmcore.pages.truth import TruePage
from lstmcore.progress import Progress
from lstmcore.text.normalise import clean

MODES = (3, 4, 6)
"""The first is the one to use unless another is clearly better."""
VERTICAL_MODES = (5, 3)
CLEARLY_BETTER = 0.9  # times the errors
UNRELATED = 0.6  # Two lines that differ in more than this share are not the same line.

COUNTS = (
    *("characters", "edits", "edits_within_lines", "edits_of_missed_lines"),
    *("edits_of_spurious_lines", "lines", "missed_lines", "spurious_lines"),
)


def count_edits(truths: Sequence[str], texts: Sequence[str]) -> Counter[str]:
    """Pair lines by similarity, so that their order plays no part, and count the COUNTS."""
    pairs = sorted(
        (Levenshtein.distance(truth, text) - len(truth) - len(text), row, column)
        for row, truth in enumerate(truths)
        for column, text in enumerate(texts)
    )
    lone_truths, lone_texts, partners = dict(enumerate(truths)), dict(enumerate(texts)), []
    for _, row, column in pairs:
        if row in lone_truths and column in lone_texts:
            partners.append((lone_truths.pop(row), lone_texts.pop(column)))
    partners += [(truth, "") for truth in lone_truths.values()]
    partners += [("", text) for text in lone_texts.values()]

    counts = Counter(characters=sum(map(len, truths)), lines=len(truths))
    for truth, text in partners:
        edits = Levenshtein.distance(truth, text)
        counts["edits"] += edits
        if edits <= UNRELATED * max(len(truth), len(text)):
            counts["edits_within_lines"] += edits
        else:
            counts["edits_of_missed_lines"] += min(edits, len(truth))
            counts["edits_of_spurious_lines"] += max(edits - len(truth), 0)
            counts.update(missed_lines=bool(truth), spurious_lines=bool(text))
    return counts


def score_pages(
    pages: Sequence[TruePage],
    models: Mapping[str, Path],
    modes: Sequence[int],
    workers: Workers,
    rewrite: Callable[[str], str] = str,
) -> tuple[Document | None, list[Fault]]:
    """Score each model in each mode. The figures at the top are the last model's in the first mode.

    The scores are None if no page can be scored. `rewrite` changes each true line.
    """
    tesseract.require_tesseract()
    trials = [(name, mode) for name in models for mode in modes]

    def score(one: TruePage) -> list[Counter[str]] | Fault:
        def read(trial: tuple[str, int]) -> list[str]:
            page, model, mode = one.page, models[trial[0]], trial[1]
            printed = with_room(
                page, lambda: tesseract.run(page.open(), page, model, mode), BYTES_TO_READ
            )
            progress.advance(1)
            return [*filter(None, map(clean, printed.splitlines()))]

        try:
            readings = workers.map(read, trials)
            truths = [*filter(None, map(clean, map(rewrite, one.lines(readings))))]
        except InputError as error:
            return Fault.from_error("page not scored", error.where, error)
        return [count_edits(truths, texts) for texts in readings]

    with Progress("Reading pages", len(pages) * len(trials), "pages") as progress:
        results = workers.map(score, pages)
    faults = [result for result in results if isinstance(result, Fault)]
    if not (scored := [result for result in results if isinstance(result, list)]):
        return None, faults
    scores: Document = {name: {} for name in models}
    for at, (name, mode) in enumerate(trials):
        total = sum((page[at] for page in scored), Counter[str]())
        cer = 100 * total["edits"] / max(total["characters"], 1)
        scores[name][str(mode)] = {"cer": cer} | {count: total[count] for count in COUNTS}
    last = scores[[*models][-1]]
    usual, best = str(modes[0]), min(last, key=lambda mode: last[mode]["edits"])
    advised = best if last[best]["edits"] < CLEARLY_BETTER * last[usual]["edits"] else usual
    head = {"pages": len(scored), "psm": modes[0], "recommended_psm": int(advised)}
    return last[usual] | head | {"models": scores}, faults
