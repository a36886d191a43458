"""The manual's commands, programs and settings run, on tiny inputs with the names that it uses.

Training is shortened, unless FULL_LENGTH=1 is in the environment.
"""

import os
import re
import shutil
import sys
from urllib.request import urlopen

import pytest

from lstmcore.rendering.fonts import bundled_font
from tests.docs.markdown import PAGES, README, TUTORIAL, Block, blocks, prose
from tests.docs.shell import LEFT_OUT, Shell
from tests.pages.drawing import LINES, write_page
from tests.samples import rendered_lines

pytestmark = pytest.mark.slow

SHORT = "train.epochs=0.5 teaching.rounds=1 finetune.rehearsal=0 pages.realign=false pages.scored=0"
SHORTENED = {
    "lstmcore": f"""
        if [ "$1" = train ]; then
            shift; set -- train {" ".join(f"--set {one}" for one in SHORT.split())} "$@"
        fi""",
    "snakemake": 'set -- "$@" --configfile short.yaml',
}
# The file in which a reader saves a block that is no command, and the command that uses it.
SAVED = {
    "python": ("example.py", "python example.py"),
    "snakemake": ("example.smk", "snakemake --cores 1 --snakefile example.smk"),
    "yaml": ("book.yaml", "lstmcore train lines/ --config book.yaml"),
}


def examples():
    """Yield each block, with the blocks before it on its page."""
    for page in PAGES:
        if page.name in (TUTORIAL.name, "benchmarks.md"):
            continue
        found = [one for one in blocks(page) if one.language != "text"]
        if page == README:
            found += [
                Block("sh", f"{cell}\n") for cell in re.findall(r"`([^`]+)` \|\n", prose(page))
            ]
        for at, block in enumerate(found):
            if LEFT_OUT.sub("", block.code):
                yield pytest.param(block, found[:at], id=f"{page.stem}-{at}")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name, script in {} if os.environ.get("FULL_LENGTH") else SHORTENED.items():
        (folder / name).write_text(f'#!/bin/sh\n{script}\nexec "{sys.executable}" -m {name} "$@"\n')
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, stock_model):
    home = tmp_path_factory.mktemp("inputs")
    for seed, name in enumerate(["lines", "more-lines", "test-lines", "book/grey"]):
        rendered_lines(home / name, 20 if seed == 0 else 5, seed, words=["sea", "boat", "tide"])
    (home / "book" / "texts").mkdir()
    for text in (home / "book" / "grey").glob("*.txt"):
        text.rename(home / "book" / "texts" / text.name)
    write_page(home / "typed" / "1.png", LINES[:5])
    write_page(home / "proof" / "2.png", LINES[5:])
    (home / "scans").mkdir()
    for name in "scans/1.png", "page.png":
        shutil.copy(home / "typed" / "1.png", home / name)
    shutil.copy(home / "lines" / "0000.png", home / "line.png")
    (home / "book.txt").write_text("\n".join(LINES))
    (home / "short.yaml").write_text("train: {epochs: 0.5}")
    (home / "fonts").mkdir()
    for name, font in ("Regular", "DejaVuSerif"), ("Italic", "DejaVuSerif-Italic"):
        (home / "fonts" / f"{name}.ttf").symlink_to(bundled_font(font))
    # A Tesseract of the test's own, so that `lstmcore install` leaves the machine's alone.
    (home / "tessdata").mkdir()
    beside = [stock_model("eng").with_name(name) for name in ("configs", "pdf.ttf")]
    for file in stock_model("eng"), stock_model("frk"), *beside:
        (home / "tessdata" / file.name).symlink_to(file)
    return home


def reader(home, inputs, programs):
    shutil.copytree(inputs, home, symlinks=True, dirs_exist_ok=True)
    return Shell(home, programs, TESSDATA_PREFIX=home / "tessdata")


@pytest.fixture(scope="module")
def results(tmp_path_factory, inputs, programs):
    shell = reader(tmp_path_factory.mktemp("trained"), inputs, programs)
    shell.run("lstmcore train lines/ --name book --start-model eng")
    return shell.folder / "results"


@pytest.mark.parametrize(("block", "earlier"), list(examples()))
def test_example_runs(block, earlier, tmp_path, inputs, programs, results):
    shell = reader(tmp_path, inputs, programs)
    for language, code in (*earlier, block):
        if language != "sh":
            (tmp_path / SAVED[language][0]).write_text(code, "utf-8")
    script = block.code if block.language == "sh" else SAVED[block.language][1]
    if "results/book" in script:
        shutil.copytree(results, tmp_path / "results", symlinks=True)
    if script.startswith("lstmcore transcribe"):
        with shell.serving(script) as address, urlopen(address) as page:
            assert b"Transcribe" in page.read()
    else:
        assert "Traceback" not in shell.run(script)
