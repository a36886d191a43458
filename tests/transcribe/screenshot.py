"""`python -m tests.transcribe.screenshot FILE`: the picture in docs/transcribe.md."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.transcribe.browser import Tab, chromium, serving, write_scans


def take(browser, home):
    truth = write_scans(home / "scans")
    with serving(home / "scans", "--model", "eng", "--output", home / "lines") as served:
        tab = Tab(browser, served.address, width=1280, height=770)
        while tab.page.evaluate("panels.status.more"):  # The very first drafts may have no marks.
            tab.page.wait_for_timeout(200)
        tab.page.reload()
        tab.page.wait_for_selector("#strip img")
        for _ in range(3):
            tab.confirm(truth[tab.label])
        tab.page.wait_for_selector("#tally:has-text('3 lines')")
        # Show no temporary folder's name.
        tab.page.evaluate("() => { panels.update = () => {}; tell('folder', 'lines/'); }")
        return Image.open(io.BytesIO(tab.page.screenshot()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as launched:
        picture = take(launched, Path(folder))
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)
