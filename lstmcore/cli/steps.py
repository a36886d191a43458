"""`lstmcore steps NAME`: one step of the workflow. Its options are the arguments of its `run`."""

import inspect
import os
import pkgutil
import typing
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from lstmcore import steps
from lstmcore.cli.options import config_option, cores_option, set_option, verbose_option
from lstmcore.cli.step_call import by_hand, call_step
from lstmcore.cli.step_process import end_when, logged_failure, start_logs
from lstmcore.config.loading import load_settings
from lstmcore.runfolder.step_settings import read_step_settings

STEPS = [module.name for module in pkgutil.iter_modules(steps.__path__)]


class _Steps(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return STEPS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in STEPS else None


@click.group("steps", cls=_Steps, hidden=True)
def command() -> None:
    """Run one step of the workflow by hand."""


def _command(name: str) -> click.Command:
    module = import_module(f"lstmcore.steps.{name}")
    _, *parameters = inspect.signature(module.run).parameters.values()

    @click.command(name, help=module.__doc__)
    @config_option
    @set_option
    @cores_option
    @verbose_option
    @click.option("--frozen", type=Path, help="Take the settings from this file of a run.")
    @click.option("--fold", type=int, help="Validate on this fold of the corpus, from 0.")
    @click.option("--log", "logs", type=Path, multiple=True, help="Append messages to this file.")
    @click.option("--label", help="Start each message with this, and draw no progress bar.")
    @click.option("--parent", type=int, help="Stop when this parent process ends.")
    def step(config_files: tuple[Path, ...], overrides: dict[str, str], **given: Any) -> None:
        frozen, fold, parent, cores = map(given.pop, ("frozen", "fold", "parent", "cores"))
        if frozen and (config_files or overrides):
            raise click.UsageError("--frozen holds every setting. Leave out --config and --set.")
        label = given.pop("label")
        files = start_logs(name, given.pop("logs"), label, given.pop("verbose"))
        if parent:
            end_when(lambda: os.getppid() != parent)
        with logged_failure(files, label):
            settings = None if frozen else load_settings(config_files, overrides)
            told = by_hand(settings, fold) if settings else read_step_settings(frozen)
            made = {p.name: given.pop(p.name) for p in parameters if p.annotation is steps.Output}
            call_step(module.run, told, cores, given, made)

    step.params[:0] = map(_option, parameters)
    return step


def _option(parameter: inspect.Parameter) -> click.Option:
    return click.Option(
        [f"--{parameter.name.replace('_', '-')}"],
        type=int if parameter.annotation is int else lambda path: Path(path).absolute(),
        metavar="N" if parameter.annotation is int else "PATH",
        multiple=typing.get_origin(parameter.annotation) is list,
        required=parameter.default is parameter.empty,
    )
