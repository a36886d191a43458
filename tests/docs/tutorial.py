"""Following the tutorial as its reader does."""

from rapidfuzz import fuzz, process

from tests.docs.markdown import TUTORIAL, blocks
from tests.transcribe.browser import Tab


def follow(shell, browser, look=lambda tab, right: None):
    """Return what each shell block prints. `look` sees each line before it is corrected."""
    printed = {}
    for language, code in blocks(TUTORIAL):
        if code.startswith("lstmcore transcribe"):
            with shell.serving(code) as address:
                correct_all(Tab(browser, address, height=770), shell.folder / "typed", look)
        elif language == "sh":
            printed[code] = shell.run(code)
    return printed


def correct_all(tab, typed, look):
    truth = [row for text in typed.glob("*.txt") for row in text.read_text("utf-8").splitlines()]
    while truth:
        right = process.extractOne(tab.text, truth, scorer=fuzz.ratio)[0]
        truth.remove(right)
        look(tab, right)
        tab.confirm(right)
    tab.page.wait_for_selector("#finished:visible")
    assert not tab.faults
