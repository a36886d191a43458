"""`lstmcore lstmeval`. Tesseract's syntax is not click's, so the adapter parses the flags."""

import click


@click.command("lstmeval", add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Print BCER and BWER, with the flags of Tesseract's lstmeval."""
    from lstmcore.adapters.lstmeval import main

    main(arguments)
