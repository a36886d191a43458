"""What the manual points to exists, and so do the pages that the code points to."""

import re

import pytest

from lstmcore.config.settings import Settings
from tests.docs.markdown import CHECKOUT, PAGES, README, prose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def links(page):
    """Yield the file and the anchor of each link within the project."""
    for file, anchor in re.findall(r"\]\((?!https://)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_resolve(page):
    broken = [
        (file, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert {README, *(file for file, _ in links(README))} >= set(PAGES)


@each_page
def test_named_settings_exist(page):
    settings = Settings().model_dump()
    sections = "|".join(name for name, value in settings.items() if isinstance(value, dict))
    named = re.findall(rf"`({sections})\.(\w+)(?:`|=|:)", prose(page))
    assert not [(section, key) for section, key in named if key not in settings[section]]


def test_the_pages_that_the_code_names_exist():
    files = [CHECKOUT / name for name in ("Makefile", "Snakefile")]
    for folder in "benchmarks", "config", "lstmcore", "rules", "tests":
        for suffix in "py", "smk", "yaml", "html", "js":
            files += (CHECKOUT / folder).rglob(f"*.{suffix}")
    named = {name for file in files for name in re.findall(rb"docs/[\w/-]+\.md", file.read_bytes())}
    assert not [name for name in named if not (CHECKOUT / name.decode()).exists()]
