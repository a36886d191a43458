"""`lstmcore transcribe`: how long a transcriber waits, and what the order of lines gains."""

import os
import random
import shutil
import statistics
import time
from pathlib import Path
from unittest.mock import patch

from rapidfuzz.distance import Levenshtein

from benchmarks.choices import CHOICES, chosen, data, seeds
from benchmarks.common import TEST, TRAIN, new_folder, table, train
from benchmarks.scoring import score
from lstmcore import api
from lstmcore.corpus.checks import Line
from lstmcore.corpus.sources import read_lines
from lstmcore.engine.workers import Workers
from lstmcore.tessformat.loading import load_model
from lstmcore.transcribe import ordering
from lstmcore.transcribe.drafts import Draft, Drafter
from lstmcore.transcribe.supply import LINES_AHEAD
from tests.transcribe.browser import Tab, chromium, serving

PAGES, KEYSTROKES, MILLISECONDS_PER_LINE = 300, 40, 250
SECONDS_FOR_TWO_LINES = 20  # A person is slower than the compiler, and this typist is not.
TRANSCRIBED, KEPT_ASIDE = 100, 1500
# Resolves with the milliseconds from the next key to the frame that shows another line.
STOPWATCH = """() => { window.waited = new Promise((resolve) => {
  addEventListener("keydown", ({ timeStamp }) => new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now() - timeStamp));
  }).observe(document.getElementById("strip"), { childList: true }), { once: true, capture: true });
}); }"""


def transcribe_waits() -> None:
    """The waits for the first line and the next, on 300 pages (90 seconds)."""
    scans, originals = new_folder(), sorted(data("page").rglob("*.jpg"))
    for number in range(PAGES):
        shutil.copyfile(originals[number % len(originals)], scans / f"{number}.jpg")

    def row(title: str, output: Path, pause: float) -> list[str]:
        began = time.perf_counter()
        with serving(scans, "--model", "frk", "--output", output) as served:
            tab = Tab(browser, served.address)
            first, waits = time.perf_counter() - began, []
            tab.page.wait_for_timeout(1000 * pause)
            for _ in range(KEYSTROKES):
                tab.page.wait_for_timeout(MILLISECONDS_PER_LINE)
                tab.page.fill("#text", tab.text or "x")
                tab.page.evaluate(STOPWATCH)
                tab.page.keyboard.press("Enter")
                waits.append(tab.page.evaluate("window.waited"))
            tab.page.close()
        return [title, f"{first:.1f}", f"{statistics.median(waits):.0f}", f"{max(waits):.0f}"]

    output = new_folder()
    starts = [("first on this machine", new_folder(), SECONDS_FOR_TWO_LINES)]
    starts += [("new folder", output, 0), ("continued", output, 0)]
    with chromium() as browser, patch.dict(os.environ, NUMBA_CACHE_DIR=str(new_folder())):
        header = "Start, First line in s, Next line in ms (median), Slowest"
        table(header, (row(*start) for start in starts))


def transcribe_order() -> None:
    """The CER after 100 Fraktur lines in our order and in random order (13 minutes)."""
    lines = [line for line in read_lines([data(TRAIN)]) if isinstance(line, Line)]
    random.Random(0).shuffle(lines)
    aside, lines = _written(lines[:KEPT_ASIDE]), lines[KEPT_ASIDE:]
    with Workers(CHOICES.cores) as workers:
        drafts = Drafter(load_model("frk"), workers).read([line.image for line in lines])

    def row(seed: int, is_ours: bool) -> list[object]:
        met = random.Random(seed).sample(range(len(lines)), len(lines))
        taken = _in_our_order(met, drafts, seed) if is_ours else dict.fromkeys(met[:TRANSCRIBED])
        sources: list[object] = [_written([lines[at] for at in taken if not taken[at]])]
        if is_ours:
            sources += ["--validation-data", _written([lines[at] for at in taken if taken[at]])]
        model = train(*sources, "--start-model", "frk", "--seed", seed).model()
        return [
            "ours" if is_ours else "random",
            seed,
            f"{api.evaluate(model, aside).cer:.3f}",
            f"{score(model, data(TEST)):.3f}",
            sum(len(lines[at].text) for at in taken),
            sum(Levenshtein.distance(lines[at].text, drafts[at].text) for at in taken),
        ]

    rows = (row(seed, is_ours) for seed in seeds() for is_ours in chosen((True, False)))
    table("Order, Seed, CER on other training lines, CER on test, Characters read, Corrected", rows)


def _in_our_order(met: list[int], drafts: list[Draft], seed: int) -> dict[int, bool]:
    """Take lines as the page offers them, and tell for each whether it validates."""
    taken: dict[int, bool] = {}
    for done in range(TRANSCRIBED):
        ready = met[: LINES_AHEAD + ordering.CONTESTANTS * done]
        keys = {f"{seed}-{at}": at for at in ready if at not in taken}
        held_out = sum(taken.values())
        open_drafts = {key: drafts[at] for key, at in keys.items()}
        key = ordering.choose(open_drafts, done - held_out, held_out)
        taken[keys[key]] = ordering.validates(key)
    return taken


def _written(lines: list[Line]) -> Path:
    folder = new_folder()
    for number, line in enumerate(lines):
        (folder / f"{number}.png").write_bytes(line.encoded)
        (folder / f"{number}.gt.txt").write_text(line.text, "utf-8")
    return folder
