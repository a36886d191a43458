"""Render lines from text and fonts into a new folder."""

from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.rendering.job import render_lines


def run(*, settings: Settings, cores: int, output: Path) -> None:
    render_lines(settings.render, settings.seed, output, cores)
