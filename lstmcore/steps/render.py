"""Render lines from text and fonts into a new folder."""

from lstmcore.rendering.job import render_lines
from lstmcore.steps import Job, Output


def run(job: Job, output: Output) -> None:
    render_lines(job.settings.render, job.settings.seed, output, job.cores)
