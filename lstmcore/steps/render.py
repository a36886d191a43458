"""Render lines from text and fonts into a new folder."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.rendering.job import render_lines


def run(*, settings: Settings, key: str, cores: int, output: Path) -> None:
    # The folder gets its name only when it is complete.
    unfinished = output.with_name(f".{output.name}.{key}.tmp")
    render_lines(settings.render, settings.seed, unfinished, cores)
    unfinished.rename(output)
