"""`lstmcore lstmtraining`. Tesseract's syntax is not click's, so the adapter parses the flags."""

import click

from lstmcore.progress import Console, log_to


@click.command(
    "lstmtraining", add_help_option=False, context_settings={"ignore_unknown_options": True}
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Train, with the flags of Tesseract's lstmtraining."""
    from lstmcore.adapters.lstmtraining import main

    log_to(Console(verbose=True))
    main(arguments)
