"""`python -m tests.transcribe.screenshot FILE`: the picture in docs/transcribe.md."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.transcribe.browser import Tab, chromium, serving, write_scans

COLOURS = 128


def main(file):
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        truth = write_scans(Path(home, "scans"))
        with serving(
            Path(home, "scans"), "--model", "eng", "--output", Path(home, "lines")
        ) as served:
            tab = Tab(browser, served.address, width=1100, height=750)
            for _ in range(12):
                tab.confirm(truth[tab.label])
            tab.page.wait_for_selector("#tally:has-text('12 lines')")
            # Show no temporary folder's name.
            tab.page.evaluate("() => { panels.update = () => {}; tell('folder', 'lines/'); }")
            picture = tab.page.screenshot()
    Image.open(io.BytesIO(picture)).quantize(COLOURS, dither=Image.Dither.NONE).save(
        file, optimize=True
    )


if __name__ == "__main__":
    main(sys.argv[1])
