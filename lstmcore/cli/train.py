"""`lstmcore train`: the whole workflow, from any folder."""

from pathlib import Path
from typing import Any

import click

from lstmcore.cli.options import config_option, cores_option, set_option, verbose_option

_SNAKEMAKE_ARGUMENTS = "lstmcore.snakemake_arguments"


class _Command(click.Command):
    """Keeps what follows `--` for Snakemake."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_SNAKEMAKE_ARGUMENTS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- SNAKEMAKE_ARGS]"]


@click.command("train", cls=_Command)
@click.argument("ground_truth", nargs=-1, type=click.Path(path_type=Path))
@click.option("--name", metavar="NAME", help="The model's name.  [default: model]")
@click.option("--output", metavar="DIR", help="Results go to DIR/NAME.  [default: results]")
@click.option(
    "--start-model",
    metavar="MODEL",
    help="Fine-tune this .traineddata file, checkpoint or installed language; auto tries them.",
)
@click.option(
    "--test-data",
    metavar="DIR",
    multiple=True,
    help="Lines that are only scored, once training has ended.",
)
@click.option(
    "--validation-data",
    metavar="DIR",
    multiple=True,
    help="Lines that training is checked against.  [default: a share of the ground truth]",
)
@click.option("--quick", is_flag=True, help="Get a first model soon: a small network, a short run.")
@click.option(
    "--untranscribed",
    metavar="DIR",
    multiple=True,
    help="Line images, page scans or PDFs without text, to learn from as well.",
)
@click.option("--epochs", metavar="E", help="Passes over the lines.  [default: to suit the data]")
@click.option("--seed", metavar="S", help="Seeds all random choices.  [default: 0]")
@cores_option
@config_option
@set_option
@verbose_option
@click.pass_context
def command(
    context: click.Context,
    cores: int | None,
    config_files: tuple[Path, ...],
    overrides: dict[str, str],
    verbose: bool,
    **flags: Any,
) -> None:
    """Train a model on scans and their transcriptions.

    GROUND_TRUTH is a folder of page scans with their texts, line images with .gt.txt files, PAGE or
    ALTO XML, .lstmf files or a table. After an interruption or a change, the same command does only
    what is left to do.

    \b
      lstmcore train lines/ --name mine
      lstmcore train lines/ --name mine --start-model eng --test-data held-out/
      lstmcore train lines/ --name mine -- --profile slurm
    """
    from lstmcore.step_server.start import has_user_cache, shared_server

    if not context.meta[_SNAKEMAKE_ARGUMENTS] and has_user_cache():
        shared_server()  # It loads on another core while this process does.

    from lstmcore.config.loading import load_settings
    from lstmcore.workflow.launching import train

    flags["train.epochs"] = flags.pop("epochs")
    flags["train.quick"] = flags.pop("quick") or None
    given = {key: value for key, value in flags.items() if value not in (None, ())}
    settings = load_settings(config_files, overrides | given)
    if not train(settings, cores, context.meta[_SNAKEMAKE_ARGUMENTS], verbose):
        context.exit(1)
