"""`python -m tests.transcribe.screenshot FILE`: the picture in docs/transcribe.md."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from lstmcore.transcribe.scan_desk import FEWEST_TO_TRAIN
from tests.transcribe.browser import Tab, chromium, serving, write_scans


def take(browser, home):
    truth = write_scans(home / "scans")
    with serving(home / "scans", "--model", "eng", "--output", home / "lines") as served:
        tab, done = Tab(browser, served.address, width=1280, height=770), 0
        while done < FEWEST_TO_TRAIN or not tab.page.locator("#backdrop mark").count():
            tab.confirm(truth[tab.label])
            done += 1
        tab.page.wait_for_selector(f"#tally:has-text('{done} lines')")
        # Show no temporary folder's name.
        tab.page.evaluate("() => { panels.update = () => {}; tell('folder', 'lines/'); }")
        return Image.open(io.BytesIO(tab.page.screenshot()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as launched:
        picture = take(launched, Path(folder))
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)
