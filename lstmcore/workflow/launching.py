"""Running the workflow from any folder, as `lstmcore train` does."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext, redirect_stderr, suppress
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.files import available_cores
from lstmcore.steps import layout
from lstmcore.steps.identity import PACKAGE
from lstmcore.workflow.closing import print_result
from lstmcore.workflow.jobs import Plan, planned_config
from lstmcore.workflow.preparing import Preparation
from lstmcore.workflow.server import shared_server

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


def train(settings: Settings, cores: int | None, extra: Sequence[str] = ()) -> bool:
    """Bring <output>/<name> up to date. On False, the cause of the failure has been shown.

    With `extra` arguments for Snakemake its messages are shown, and otherwise they go to a log.
    """
    arguments = _arguments(cores, extra)
    # It loads while the plan is made. Extra arguments may mean that no job runs here.
    server = None if extra else shared_server()
    preparation = Preparation(settings)
    with preparation.lock():
        plan = preparation.freeze()
        if extra:
            return _snakemake(plan, arguments)
        if not plan.pending():
            print_result(plan)
            return True
        with (
            _messages_to(plan.folder / layout.LOGS / SNAKEMAKE_LOG) as errors,
            server.stopped_by_signals() if server else nullcontext(),
        ):
            if _snakemake(plan, arguments):
                return True
    _explain(errors, plan)
    return False


def _arguments(cores: int | None, extra: Sequence[str]) -> list[str]:
    folder = workflow_folder()
    arguments = ["--config", planned_config(Path()), "--snakefile", str(folder / "Snakefile")]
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


def _snakemake(plan: Plan, arguments: list[str]) -> bool:
    """Run Snakemake in this process, so that the lock and the run end together."""
    from snakemake import cli

    with chdir(plan.folder):
        try:
            cli.main(arguments)
        except SystemExit as ending:
            if isinstance(ending.code, str):
                raise
            return not ending.code
    return True


class _Errors(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def _messages_to(path: Path) -> Iterator[list[str]]:
    """Divert this process's stderr, but not that of the steps, and yield Snakemake's errors."""
    try:
        path.parent.mkdir(exist_ok=True)
        file = path.open("w", encoding="utf-8", errors="replace")
    except OSError as error:
        raise LstmcoreError(
            f"{path}: cannot be written ({error.strerror}). Check free space and permissions."
        ) from error
    errors = _Errors()
    logging.getLogger("snakemake").addHandler(errors)
    try:
        with redirect_stderr(file):
            yield errors.messages
    finally:
        logging.getLogger("snakemake").removeHandler(errors)
        with suppress(OSError):
            file.close()


def _explain(errors: list[str], plan: Plan) -> None:
    """Say why the run ended, unless a step has said so itself."""
    text = "\n".join(errors)
    if "returned non-zero exit status" in text:
        return
    if killed := re.search(r"died with <Signals\.(SIG(?!INT)\w+)", text):
        hint = " The system may have run out of memory." if killed[1] == "SIGKILL" else ""
        raise LstmcoreError(
            f"A step was ended by {killed[1]}.{hint} Run the same command again to continue."
        )
    if errors and "SIGINT" not in text:
        cause = errors[0].strip().rpartition("\n")[2]
        raise LstmcoreError(
            f"The workflow stopped: {cause}\nRun the same command again to continue. "
            f"Snakemake's messages are in {plan.folder / layout.LOGS / SNAKEMAKE_LOG}."
        )
    print("Interrupted. Run the same command again to continue.", file=sys.stderr)
