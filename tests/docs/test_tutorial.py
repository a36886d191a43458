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

    scored = [text for code, text in printed.items() if code.startswith("lstmcore evaluate")]
    before, after = (float(re.search(r"([\d.]+)%", text)[1]) for text in scored)
    assert before > 2
    assert after < before / 3
    assert (shell.folder / "results" / "book" / "report.html").exists()

    pages = pypdfium2.PdfDocument(shell.folder / "book.pdf")
    assert len(pages) == 6
    found = pages[4].get_textpage().get_text_bounded()
    with_long_s = re.findall(r"\w*s[a-z]+", (shell.folder / "proof" / "page-5.txt").read_text())
    assert sum(word in found for word in with_long_s) > 0.75 * len(with_long_s)
