import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from lstmcore.config.loading import load_settings
from lstmcore.transcribe.scan_desk import ScanDesk
from tests.samples import rendered_lines

TOY = Path(__file__).parents[1] / "workflow" / "toy.traineddata"


@pytest.fixture
def lines(tmp_path):
    """A folder of twelve line images without texts."""
    folder = rendered_lines(tmp_path / "lines", 12)
    for text in folder.glob("*.gt.txt"):
        text.unlink()
    return folder


@pytest.fixture
def open_desk(lines, tmp_path):
    """A function that ends the desk before, and returns a new one with all lines drafted."""
    with ExitStack() as stack:

        def opened(*sources, output=tmp_path / "out"):
            stack.close()
            settings = load_settings(overrides={"start_model": str(TOY)})
            desk = stack.enter_context(ScanDesk(sources or [lines], output, settings, 1))
            while desk.status()["more"]:
                time.sleep(0.01)
            return desk

        yield opened
