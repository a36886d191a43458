"""The `plan` command."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lstmcore.cli.options import config_option, set_option
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes, write_atomically

if TYPE_CHECKING:
    from lstmcore.config.optimization import OptimizeOptions

MAX_OPTIONS_BYTES = 1 << 28  # The options may head a cache of Kaldi's computations.


@click.command("plan")
@click.argument("spec")
@click.option("--classes", type=click.IntRange(2), default=111, show_default=True, help="Outputs.")
@click.option(
    "--width",
    type=click.IntRange(1),
    default=690,
    show_default=True,
    help="Scaled width of a line, for the figures.",
)
@click.option(
    "--recognition", is_flag=True, help="Show the plan that reads, not the one that trains."
)
@click.option("--read-kaldi", type=Path, help="Take the options from a file in Kaldi's form.")
@click.option("--write-kaldi", type=Path, help="Write the options in Kaldi's text form.")
@click.option("--write-kaldi-binary", type=Path, help="Write the options in Kaldi's binary form.")
@config_option
@set_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    spec: str,
    classes: int,
    width: int,
    recognition: bool,
    read_kaldi: Path | None,
    write_kaldi: Path | None,
    write_kaldi_binary: Path | None,
    config_files: tuple[Path, ...],
    overrides: dict[str, Any],
    as_json: bool,
) -> None:
    """Show the commands that SPEC compiles to, and what each pass saves."""
    from lstmcore.config.loading import load_settings
    from lstmcore.network.vgsl import parse_spec
    from lstmcore.plan import kaldi_io, listing
    from lstmcore.plan.commands import LINES_PER_TASK, MIN_UNITS
    from lstmcore.plan.compiler import compile_plan
    from lstmcore.plan.request import Request
    from lstmcore.tessformat.traps import network_trap
    from lstmcore.training.recipe import FROM_SCRATCH

    settings = load_settings(config_files, overrides)
    options, dropout = settings.optimization, settings.train.dropout
    if read_kaldi:
        options = _from_kaldi(read_kaldi, options)
    for path, binary in ((write_kaldi, False), (write_kaldi_binary, True)):
        if path:
            write_atomically(path, kaldi_io.write_options(options, binary))
    network = parse_spec(spec, classes)
    if trap := network_trap(network):
        raise LstmcoreError(f"network spec: {trap}.")
    request = Request(network, network.tallest_input)
    if not recognition:
        dropout = FROM_SCRATCH.dropout if dropout is None else dropout
        int16 = settings.train.precision == "int16"
        request = replace(
            request,
            blank=classes - 1,
            dropout=dropout,
            int16=int16,
            sampling=settings.train.frame_sampling,
        )
    units = max(MIN_UNITS, -(-(network.input.width or width) // network.x_reduction))
    plan = compile_plan(request, options)
    savings = listing.savings(request, options, units, LINES_PER_TASK)
    if as_json:
        passes = [{"name": name, **asdict(figures)} for name, figures in savings]
        whole = {"spec": str(network), "frames": units, "lines": LINES_PER_TASK}
        whole |= {**asdict(savings[-1][1]), "options": asdict(options), "passes": passes}
        click.echo(json.dumps(whole, indent=2))
        return
    click.echo(f"{network}\nT is the number of frames; views are [y, x, depth].\n")
    click.echo("\n".join(listing.describe(plan, network)))
    click.echo(f"\nFor {LINES_PER_TASK} lines of {units} frames, after each pass:\n")
    click.echo("\n".join(listing.tabulate(savings)))


def _from_kaldi(path: Path, current: OptimizeOptions) -> OptimizeOptions:
    from lstmcore.plan.kaldi_io import read_options

    try:
        return read_options(read_bytes(path, MAX_OPTIONS_BYTES), current)
    except ValueError as error:
        raise LstmcoreError(
            f"{path}: {error}. Give a file that begins with Kaldi's <NnetOptimizeOptions>."
        ) from error
