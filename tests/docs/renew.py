"""`python -m tests.docs.renew`: follow the tutorial, and renew its pictures and output."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from rapidfuzz.distance import Levenshtein

from tests.docs.markdown import FENCE, TUTORIAL
from tests.docs.shell import Shell
from tests.docs.tutorial import follow
from tests.transcribe.browser import chromium

PICTURES = TUTORIAL.with_name("pictures")
CUT = "..."


def save(picture, name, colours=64):
    small = picture.convert("RGB").quantize(colours, Image.Quantize.FASTOCTREE)
    small.save(PICTURES / name, optimize=True)


def screenshot(page):
    return Image.open(io.BytesIO(page.screenshot()))


def excerpt(printed, shown):
    """Keep as many rows as are shown before and after the mark of a cut, or all but progress."""
    rows = [row for row in printed.strip().splitlines() if "% done" not in row]
    old = shown.splitlines()
    if CUT in old:
        head = old.index(CUT)
        rows[head : len(rows) - (len(old) - head - 1)] = [CUT]
    return "\n".join(rows)


def renew_output(printed, home):
    """Put into each text block what the shell block before it has printed."""
    last = ""

    def renewed(fence):
        nonlocal last
        if fence[1] == "text":
            return f"```text\n{excerpt(last, fence[2])}\n```"
        last = printed.get(fence[2], "").replace(f"{home}/", "")
        return fence[0]

    TUTORIAL.write_text(FENCE.sub(renewed, TUTORIAL.read_text("utf-8")), "utf-8")


def renew(shell, browser):
    views = []

    def look(tab, right):
        """Take the cleaner page's lines. The one with the most errors and marks will be shown."""
        if "page-2" in tab.label:
            # Show no temporary folder's name.
            tab.page.evaluate("tell('folder', 'lines/')")
            errors, marks = Levenshtein.distance(tab.text, right), tab.page.locator("#line mark")
            views.append((errors * marks.count(), screenshot(tab.page)))

    printed = follow(shell, browser, look)
    renew_output(printed, shell.folder)
    save(max(views, key=lambda view: view[0])[1], "transcribe.png")

    scan = Image.open(shell.folder / "scans" / "page-5.jpg")
    save(scan.crop((50, 70, scan.width - 50, 312)), "scan.png", 16)

    page = browser.new_page(viewport={"width": 1100, "height": 760})
    report = (shell.folder / "results" / "book" / "report.html").read_text("utf-8")
    page.set_content(report.replace(f"{shell.folder}/", ""))
    save(screenshot(page), "report.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as launched:
        renew(Shell(Path(folder)), launched)
