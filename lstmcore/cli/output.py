"""Printing results."""

import click


def print_result(text: str) -> None:
    """Print UTF-8 whatever the locale. A file name's bytes that are not UTF-8 are escaped."""
    click.echo(text.encode(errors="backslashreplace"))
