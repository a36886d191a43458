"""The tutorial does what it promises, with its commands as they are written."""

import re

import pypdfium2
import pytest

from tests.docs.shell import Shell
from tests.docs.tutorial import follow
from tests.transcribe.browser import CHROMIUM, chromium


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_tutorial_leads_to_a_searchable_pdf(tmp_path, stock_model):
    stock_model("eng")
    shell = Shell(tmp_path)
    with chromium() as browser:
        printed = follow(shell, browser)

    def outputs(start):
        return [text for code, text in printed.items() if code.startswith(start)]

    before, after = (float(re.search(r"([\d.]+)%", text)[1]) for text in outputs("lstmcore eval"))
    assert before > 2
    assert after < before / 4
    assert ["surprise" in text for text in outputs("tesseract")] == [False, True]
    assert (shell.folder / "results" / "book" / "report.html").exists()
    pages = pypdfium2.PdfDocument(shell.folder / "book.pdf")
    found = ["surprise" in page.get_textpage().get_text_bounded() for page in pages]
    assert found == [False, False, False, False, True, False]
