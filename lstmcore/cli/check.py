"""`lstmcore check`: every unusable or doubtful line, with its reason."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lstmcore.cli.options import config_option, cores_option, set_option
from lstmcore.cli.output import print_result

if TYPE_CHECKING:
    from lstmcore.config.settings import Settings
    from lstmcore.corpus.faults import Fault
    from lstmcore.corpus.records import Aligned
    from lstmcore.corpus.survey import Survey

_SOURCE = click.Path(path_type=Path)


@click.command("check")
@click.argument("ground_truth", nargs=-1, type=_SOURCE)
@click.option("--validation-data", multiple=True, type=_SOURCE, help="Lines that choose the model.")
@click.option("--test-data", multiple=True, type=_SOURCE, help="Lines that are only scored.")
@click.option("--untranscribed", multiple=True, type=_SOURCE, help="Images that need no text.")
@click.option("--start-model", metavar="MODEL", help="Judge text lengths by this model's layers.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts and all faults as JSON.")
@config_option
@set_option
@cores_option
def command(
    as_json: bool,
    config_files: tuple[Path, ...],
    overrides: dict[str, str],
    cores: int | None,
    **given: object,
) -> None:
    """List every unusable or doubtful line, with its cause and remedy.

    The exit status is 1 if a run on these lines would stop.
    """
    from dataclasses import asdict

    from lstmcore.config.loading import load_settings
    from lstmcore.corpus.faults import listing
    from lstmcore.corpus.survey import Survey
    from lstmcore.errors import LstmcoreError
    from lstmcore.runfolder.digests import with_own_corrections

    settings = load_settings(config_files, overrides | {k: v for k, v in given.items() if v})
    if not settings.ground_truth:
        raise click.UsageError("Name the ground truth: folders or files.")
    survey = Survey(with_own_corrections(settings), cores=cores, aligned=_aligned(settings, cores))
    survey.reject(_misfits(survey, settings))
    obstacle = survey.obstacle()
    if as_json:
        faults = [asdict(fault) for fault in survey.faults]
        document = survey.summary() | {"obstacle": obstacle, "faults": faults}
        print_result(json.dumps(document, ensure_ascii=False, indent=2))
    else:
        print_result("\n".join([*listing(survey.faults), survey.verdict()]))
    if obstacle:
        raise LstmcoreError(obstacle)


def _aligned(settings: Settings, cores: int | None) -> Aligned:
    """Align all pages with plain text when the first is met, as a run does before it adapts."""

    @cache
    def align() -> Aligned:
        from lstmcore.engine.workers import Workers
        from lstmcore.pages.aligning import align_once
        from lstmcore.pages.texts import pages_of_run

        with Workers(cores) as workers:
            return align_once(pages_of_run(settings), settings, workers).ground_truth()

    return lambda text, image: align()(text, image)


def _misfits(survey: Survey, settings: Settings) -> dict[int, Fault]:
    """Find the lines that the run's first model could not be trained on."""
    from lstmcore.corpus.fitting import label_fault
    from lstmcore.corpus.splitting import TEST
    from lstmcore.tessformat.installed import AUTO, find_model
    from lstmcore.training.first_model import first_model, load_start

    lines = {at: member.line for at, member in enumerate(survey.members) if member.role != TEST}
    if not lines:
        return {}
    start = None
    if settings.start_model and settings.start_model != AUTO:
        start = load_start(find_model(settings.start_model), settings.finetune)
    model = first_model([line.text for line in lines.values()], settings, start)
    faults = {at: label_fault(model, line.name, line.size, line.text) for at, line in lines.items()}
    return {at: fault for at, fault in faults.items() if fault}
