"""What `recognize` and `evaluate` share: the options of `api.Reader`."""

from collections.abc import Callable
from pathlib import Path

import click

from lstmcore.cli.options import cores_option

_OPTIONS = (
    click.option(
        "--dict/--no-dict",
        "dictionaries",
        default=True,
        help="Use the model's dictionaries.  [default: dict]",
    ),
    click.option(
        "--invert/--no-invert",
        default=True,
        help="Retry unsure lines as light text on dark.  [default: invert]",
    ),
    click.option(
        "--vertical/--horizontal",
        default=None,
        help="Turn tall images to the left first.  [default: for vertical models]",
    ),
    click.option(
        "--tesseract-version",
        metavar="X.Y.Z",
        help="The Tesseract to agree with.  [default: the installed one, else the newest]",
    ),
    click.option(
        "--starter",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The .traineddata that an lstmtraining checkpoint was trained with.",
    ),
    cores_option,
)


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them as keyword arguments."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
