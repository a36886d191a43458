"""Inputs that lie in the run's own folder, such as its finished model used as the start model.

The run will replace or prune them, so it reads copies in work/kept/<digest>/ instead.
"""

from dataclasses import replace
from pathlib import Path

from lstmcore.config.loading import changed_settings
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.files import write_atomically
from lstmcore.steps import layout
from lstmcore.steps.identity import file_digest
from lstmcore.workflow.contents import Contents, file_settings
from lstmcore.workflow.jobs import Plan
from lstmcore.workflow.planning import build_plan
from lstmcore.workflow.runs import Run


def plan_with_copies(shared: Settings, runs: list[Run], contents: Contents) -> Plan:
    """Plan on the earlier copies if training from them is complete, and else on fresh ones.

    So the command that trained on from its own model has nothing to do when it is repeated.
    """
    own = {path for run in runs for path in _own_files(run.settings).values()}
    earlier = {path: _newest_copy(path, shared.folder) for path in own}
    if all(earlier.values()):
        plan = _plan(shared, runs, contents, {path: str(copy) for path, copy in earlier.items()})
        trainings = [job for job in plan.jobs.values() if job.step == "maintain"]
        if not own or all(map(plan.is_done, trainings)):
            return plan
    copies = {path: str(_copy(path, shared.folder, earlier[path])) for path in own}
    return _plan(shared, runs, contents, copies)


def _own_files(settings: Settings) -> dict[str, Path]:
    folder = settings.folder.resolve()
    return {
        name: Path(value)
        for name, value in file_settings(settings).items()
        if name.partition(".")[0] in ("start_model", "finetune")
        and Path(value).suffix in (".traineddata", ".h5")
        and Path(value).resolve().is_relative_to(folder)
    }


def _plan(shared: Settings, runs: list[Run], contents: Contents, copies: dict[Path, str]) -> Plan:
    def on_copies(run: Run) -> Run:
        changes = {name: copies[path] for name, path in _own_files(run.settings).items()}
        return replace(run, settings=changed_settings(run.settings, changes))

    plan = build_plan(shared, [on_copies(run) for run in runs] if copies else runs, contents)
    return replace(plan, kept_files=sorted(copies.values()))


def _copy_name(path: Path, folder: Path) -> str:
    return "-".join(path.resolve().relative_to(folder.resolve()).parts)


def _newest_copy(path: Path, folder: Path) -> Path | None:
    places = (folder / layout.WORK / layout.KEPT).glob("*")
    copies = filter(Path.is_file, (place / _copy_name(path, folder) for place in places))
    return max(copies, key=lambda copy: copy.stat().st_mtime_ns, default=None)


def _copy(path: Path, folder: Path, earlier: Path | None) -> Path:
    if not path.is_file():
        if earlier is None:
            raise LstmcoreError(f"{path}: there is no such model file. Check the path.")
        return earlier
    copy = folder / layout.WORK / layout.KEPT / file_digest(path) / _copy_name(path, folder)
    write_atomically(copy, path.read_bytes())
    return copy
