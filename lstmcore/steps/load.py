"""Check and split the lines, and store them in one file."""

from contextlib import chdir
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.loading import load_corpus


def run(
    *,
    settings: Settings,
    key: str,
    cores: int,
    output: Path,
    rendered: Path | None = None,
    directory: Path | None = None,
) -> None:
    output = output.absolute()
    extra_sources = [rendered.absolute()] if rendered else []
    # Lists and tables may name their files from the folder in which the user started the run.
    with chdir(directory or "."):
        load_corpus(settings, output, key, extra_sources, cores)
