"""Running the workflow from any folder, as `lstmcore train` does."""

import logging
import os
from collections.abc import Sequence
from contextlib import chdir, nullcontext
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.files import available_cores
from lstmcore.progress import Console, log_to
from lstmcore.report.summary import print_closing_lines
from lstmcore.runfolder import layout
from lstmcore.step_server.start import has_user_cache, shared_server
from lstmcore.workflow.notice import tell_unfinished
from lstmcore.workflow.snakefile_api import LAUNCHED, frozen_config
from lstmcore.workflow.startup import Startup
from lstmcore.workflow.terminal import interrupts_noted, messages_to, unread_output_dropped

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).resolve().parents[1]
SNAKEMAKE_LOG = "snakemake.log"
OWN_OPTIONS = ("--config", "-C", "--configfile", "--configfiles", "--directory", "-d")
OPTIONS_WITH_A_PATH = (
    *("--profile", "--workflow-profile", "--jobscript", "--archive"),
    *("--report", "--report-stylesheet", "--report-metadata"),
)
# Snakemake's own default would replace the run's report.html.
DEFAULT_REPORT = "snakemake-report.html"


def workflow_folder() -> Path:
    """The folder with the Snakefile: a copy inside an installed wheel, or the checkout."""
    packaged = PACKAGE / "snakefiles"
    return packaged if (packaged / "Snakefile").is_file() else PACKAGE.parent


def train(
    settings: Settings, cores: int | None, extra: Sequence[str] = (), verbose: bool = False
) -> bool:
    """Bring <output>/<name> up to date. On False, the cause of the failure has been shown.

    Snakemake's messages are shown with `extra` arguments for it, or if `verbose`.
    """
    arguments = _arguments(cores, extra)
    log_to(Console(verbose=verbose))
    startup = Startup(settings, verbose)
    startup.check()
    startup.lock()
    folder = startup.settings.folder
    if not has_user_cache():
        os.environ["XDG_CACHE_HOME"] = str(folder / layout.WORK / "cache")
    if extra:
        with unread_output_dropped():
            return _snakemake(startup, arguments)
    server = shared_server()
    with (
        messages_to(folder / layout.LOGS / SNAKEMAKE_LOG, verbose) as errors,
        interrupts_noted() as interrupts,
        server.stopped_by_signals() if server else nullcontext(),
    ):
        succeeded = _snakemake(startup, arguments)
    if not succeeded:
        _explain([] if interrupts else errors, folder / layout.LOGS / SNAKEMAKE_LOG)
    elif not startup.notice.has_work:
        startup.notice.nothing_to_do()
        print_closing_lines(folder, settings.name)
    return succeeded


def _arguments(cores: int | None, extra: Sequence[str]) -> list[str]:
    folder = workflow_folder()
    arguments = ["--config", frozen_config(Path()), "--snakefile", str(folder / "Snakefile")]
    arguments += ["--workflow-profile", str(folder / "profiles" / "default")]
    words = [part for word in extra for part in _option_and_value(word)]
    if refused := set(words).intersection(OWN_OPTIONS):
        raise LstmcoreError(
            f"{refused.pop()} cannot be passed on to Snakemake. "
            "Before the --, give settings with --config or --set, and the folder with --output."
        )
    # On a cluster, --cores caps the cores of all jobs together, so there it has no default.
    if cores or {"--profile", "--executor", "-e"}.isdisjoint(
        word.partition("=")[0] for word in words
    ):
        arguments.append(f"--cores={cores or available_cores()}")
    for before, word, after in zip(["", *words], words, [*words[1:], "-"], strict=False):
        is_path = before in OPTIONS_WITH_A_PATH and not word.startswith("-")
        arguments.append(_locate(before, word) if is_path else word)
        if word == "--report" and after.startswith("-"):
            arguments.append(_locate(word, DEFAULT_REPORT))
    return arguments


def _option_and_value(word: str) -> list[str]:
    option = word.partition("=")[0]
    return word.split("=", 1) if option in OWN_OPTIONS + OPTIONS_WITH_A_PATH else [word]


def _locate(option: str, word: str) -> str:
    """Snakemake runs in the run's folder, so make paths absolute. Our profiles go by name."""
    path = Path(word)
    if not option.endswith("profile") or path.exists():
        return str(path.absolute())
    ours = workflow_folder() / "profiles" / word.removeprefix("profiles/")
    return str(ours) if ours.is_dir() else word


def _snakemake(startup: Startup, arguments: list[str]) -> bool:
    """Run Snakemake in this process, so that the lock and the run end together."""
    from snakemake import cli

    LAUNCHED[:] = [startup]
    with chdir(startup.settings.folder):
        try:
            cli.main(arguments)
        except SystemExit as ending:
            if isinstance(ending.code, str):
                raise
            return not ending.code
    return True


def _explain(errors: list[logging.LogRecord], file: Path) -> None:
    """A step that fails says why itself. Say why Snakemake ended in any other case."""
    from snakemake_interface_logger_plugins.common import LogEvent

    if any(getattr(error, "event", None) == LogEvent.JOB_ERROR for error in errors):
        tell_unfinished(file.parent)
    elif errors:
        cause = errors[0].getMessage().strip().rpartition("\n")[2]
        raise LstmcoreError(
            f"The workflow stopped: {cause}\nRun the same command again to continue. "
            f"Snakemake's messages are in {file}."
        )
    else:
        log.error("Interrupted. Run the same command again to continue.")
