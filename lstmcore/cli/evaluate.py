"""`lstmcore evaluate`: a model's error rates on ground truth."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lstmcore.cli.options import config_option, set_option
from lstmcore.cli.output import print_result
from lstmcore.cli.reading import reader_options

if TYPE_CHECKING:
    from lstmcore.evaluation.assessment import Evaluation

log = logging.getLogger(__name__)

_FOR_LINES = {
    *("report", "grid_search", "ratios", "offsets"),
    *("dictionaries", "invert", "vertical", "tesseract_version"),
}


@click.command("evaluate")
@click.argument("model")
@click.argument("ground_truth", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with lstmeval's BCER and BWER.")
@click.option(
    "--report",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write an HTML report with the confusions and the worst lines.",
)
@click.option(
    "--grid-search", is_flag=True, help="Try dictionary ratios and certainty offsets, and none."
)
@click.option("--ratio", "ratios", type=float, multiple=True, help="A ratio for that search.")
@click.option("--offset", "offsets", type=float, multiple=True, help="An offset for that search.")
@click.option("--pages", is_flag=True, help="Score whole pages, read by the installed Tesseract.")
@click.option(
    "--psm",
    "modes",
    type=click.Choice(["1", "3", "4", "5", "6", "11", "12"]),
    multiple=True,
    help="With --pages, a segmentation mode to try.  [default: 3, 4 and 6]",
)
@config_option
@set_option
@reader_options
def command(
    model: str,
    ground_truth: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    grid_search: bool,
    ratios: tuple[float, ...],
    offsets: tuple[float, ...],
    pages: bool,
    modes: tuple[str, ...],
    config_files: tuple[Path, ...],
    overrides: dict[str, str],
    **options: Any,
) -> None:
    """Print a model's character and word error rates, and name the lines that are left out.

    MODEL is a .traineddata, a checkpoint, or a language of the installed Tesseract. GROUND_TRUTH
    is any folder or file that `train` takes. Of --config and --set, the `data` settings apply.
    """
    from lstmcore.config.loading import load_settings
    from lstmcore.corpus.faults import listing

    settings = load_settings(config_files, overrides)
    _refuse_idle_options(
        _FOR_LINES if pages else {"modes"}, "only without" if pages else "only with"
    )
    if pages:
        from lstmcore.evaluation.whole_pages import evaluate_pages
        from lstmcore.report.page_scores import table

        given = options["starter"], options["cores"]
        scores, faults = evaluate_pages(model, ground_truth, [*map(int, modes)], settings, *given)
        for line in listing(faults):
            log.warning("%s", line)
        print_result(json.dumps(scores, indent=2) if as_json else "\n".join(table(scores)))
        return

    from lstmcore.api import Grid, evaluate

    grid = None
    if grid_search or ratios or offsets:
        grid = Grid(ratios or Grid.ratios, offsets or Grid.offsets)
    data = settings.data.model_dump(exclude_unset=True)
    found = evaluate(
        model, ground_truth, report=report, bag_rates=as_json, grid=grid, data=data, **options
    )
    for line in listing(found.rejected):
        log.warning("%s", line)
    if as_json:
        print_result(json.dumps(found.document(), indent=2))
    else:
        print_result("\n".join(_summary(found)))
    if report:
        log.info("The report is in %s", report)


def _refuse_idle_options(names: set[str], when: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name in names and source == click.core.ParameterSource.COMMANDLINE:
            spelt = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{spelt} works {when} --pages.")


def _summary(found: Evaluation) -> Iterator[str]:
    scores = found.scores
    for rate, unit in (("cer", "character"), ("wer", "word")):
        low, high = scores[f"{rate}_interval"]
        yield (
            f"{unit.capitalize()} error rate ({rate.upper()}): {scores[rate]:.3f}% (likely between "
            f"{low:.2f}% and {high:.2f}%; {scores[f'{unit}_errors']:,} errors in "
            f"{scores[f'{unit}s']:,} {unit}s)"
        )
    rejected = sum(fault.lines for fault in found.rejected)
    yield (
        f"Lines: {found.lines:,} scored, {scores['perfect_lines']:,} of them without an error"
        + f"; {rejected:,} rejected" * bool(rejected)
    )
    if grid := found.grid:
        yield from ("", "CER in percent with the dictionaries:", *grid.table(), "")
        yield (
            f"Best: {grid.best.errors.cer:.2f}% at ratio {grid.best.ratio:g} and offset "
            f"{grid.best.offset:g}. Stock Tesseract always uses {grid.stock.ratio:g} and "
            f"{grid.stock.offset:g}."
        )
        yield grid.verdict()
