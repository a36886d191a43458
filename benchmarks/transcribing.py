"""`lstmcore transcribe`: how long a transcriber waits."""

import os
import shutil
import statistics
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.choices import data
from benchmarks.common import new_folder, table
from tests.transcribe.browser import Tab, chromium, serving

PAGES, KEYSTROKES, MILLISECONDS_PER_LINE = 300, 40, 250
SECONDS_FOR_TWO_LINES = 20  # A person is slower than the compiler, and this typist is not.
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
