"""The group of commands. The command NAME is the object `command` in the module cli/NAME.py."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from lstmcore.errors import LstmcoreError
from lstmcore.progress import Console, log_to

COMMANDS = (
    "train",
    "check",
    "transcribe",
    "align",
    "render",
    "recognize",
    "evaluate",
    "install",
    "inspect",
    "plan",
    "lstmtraining",
    "lstmeval",
)
HIDDEN_COMMANDS = ("steps",)
OBJECTS_BETWEEN_COLLECTIONS = 100_000


class LazyGroup(click.Group):
    """Imports only the command that is asked for, and shows our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS + HIDDEN_COMMANDS:
            return None
        return import_module(f"lstmcore.cli.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        _collect_less_garbage()
        log_to(Console())
        try:
            return super().invoke(ctx)
        except LstmcoreError as error:
            raise click.ClickException(str(error)) from error


def _collect_less_garbage() -> None:
    """Searching Numba's modules for cycles, while they load and again at exit, slows each step."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lstmcore", prog_name="lstmcore")
def main() -> None:
    """Train Tesseract LSTM models from scans and their transcriptions."""
