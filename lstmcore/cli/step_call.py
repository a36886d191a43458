"""Calling a step's `run`, in the workflow and by hand alike."""

from collections.abc import Callable
from contextlib import ExitStack, chdir
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lstmcore import hdf5
from lstmcore.cli.step_process import sole_job
from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.files import available_cores
from lstmcore.runfolder.digests import digest, file_digest, file_settings, files_as_counted
from lstmcore.runfolder.step_settings import StepSettings, counted
from lstmcore.steps import Job

Step = Callable[..., None]
Named = dict[str, Any]


def by_hand(settings: Settings, fold: int | None) -> StepSettings:
    """Without a rule, a step may read all settings. The lines count through their corpus."""
    if fold is not None and fold not in range(settings.folds or 0):
        raise LstmcoreError(f"There is no fold {fold}. Folds count from 0 and stay below `folds`.")
    values = dotted_values(settings)
    named = file_settings(values)
    files = {name: digest([named[name], file_digest(str(named[name]))]) for name in named}
    others = {"fold": fold, "version": version("lstmcore")}
    return StepSettings(values, counted(values, files) | others, {"fold": fold})


def call_step(run: Step, told: StepSettings, cores: int | None, given: Named, made: Named) -> None:
    """The key follows from what a job is `told` and `given`. `made` names its outputs."""
    settings, fold = told.settings(), told.facts["fold"]
    with ExitStack() as stack:
        if "corpus" in given:
            folds = None if fold is None else (fold, settings.folds or 0)
            corpus = Corpus(given["corpus"], folds, settings.data.cache_mb)
            given["corpus"] = stack.enter_context(corpus)
        key = digest([run.__module__, told.counted, {role: _id(given[role]) for role in given}])
        if directory := told.facts.get("directory"):
            stack.enter_context(sole_job(next(iter(made.values())).parent, key))
            if files := file_settings(told.values):
                # Lists and tables may name their files from the folder in which the run started.
                stack.enter_context(chdir(directory))
                stack.enter_context(files_as_counted(files, told.counted, settings.folder))
        cores = min(cores or available_cores(), available_cores())
        run(Job(settings, key, cores, told.facts), **given, **made)


def _id(value: Any) -> Any:
    if isinstance(value, tuple):
        return [*map(_id, value)]
    if isinstance(value, Path):
        return hdf5.file_id(value) if value.suffix == ".h5" else file_digest(value)
    return value.content_id if isinstance(value, Corpus) else value
