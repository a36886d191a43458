"""`lstmcore steps NAME`: one step of the workflow. Its options are the arguments of its `run`."""

import inspect
import typing
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from lstmcore.cli.options import config_option, cores_option, set_option
from lstmcore.evaluation.documents import read_document
from lstmcore.files import available_cores
from lstmcore.steps.running import LoggedFailure, end_with, key_by_hand, start_logs

STEPS = (
    *("render", "load", "initialise", "merge", "train", "train_worker", "merge_round"),
    *("maintain", "export", "evaluate", "report", "publish", "compare", "finish"),
)


class _Steps(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(STEPS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in STEPS else None


@click.group("steps", cls=_Steps, hidden=True)
def command() -> None:
    """Run one step of the workflow by hand."""


def _command(name: str) -> click.Command:
    module = import_module(f"lstmcore.steps.{name}")
    wanted = inspect.signature(module.run).parameters

    @click.command(name, help=module.__doc__)
    @config_option
    @set_option
    @cores_option
    @click.option("--frozen", type=Path, help="Take the settings from this JSON file of a run.")
    @click.option("--key", help="The id of the result.  [default: from settings, code and inputs]")
    @click.option("--log", "logs", type=Path, multiple=True, help="Append messages to this file.")
    @click.option("--label", help="Start each message with this, and draw no progress bar.")
    @click.option("--parent", type=int, help="Stop when this parent process ends.")
    def step(
        config_files: tuple[Path, ...],
        overrides: dict[str, str],
        cores: int | None,
        frozen: Path | None,
        key: str | None,
        logs: tuple[Path, ...],
        label: str | None,
        parent: int | None,
        **given: Any,
    ) -> None:
        if frozen and config_files:
            raise click.UsageError("--frozen holds every setting. Use --set, not --config.")
        files = start_logs(name, logs, label)
        if parent:
            end_with(parent)
        arguments = {role: _plain(value) for role, value in given.items()}
        with LoggedFailure(files):
            if "settings" in wanted:
                from lstmcore.config.loading import load_settings

                planned = read_document(frozen) if frozen else {}
                arguments["settings"] = load_settings(config_files, planned | overrides)
            if "cores" in wanted:
                arguments["cores"] = min(cores or available_cores(), available_cores())
            if "key" in wanted:
                arguments["key"] = key or key_by_hand(name, arguments)
            module.run(**arguments)

    common = ("settings", "cores", "key")
    step.params[:0] = [_option(wanted[role]) for role in wanted if role not in common]
    return step


def _option(parameter: inspect.Parameter) -> click.Option:
    kind = (typing.get_args(parameter.annotation) or [parameter.annotation])[0]
    return click.Option(
        [f"--{parameter.name.replace('_', '-')}"],
        type=click.Path(path_type=Path) if kind is Path else kind,
        multiple=typing.get_origin(parameter.annotation) is list,
        required=parameter.default is parameter.empty,
    )


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value
