"""Removing, at the end of a run, what no later start can use."""

import shutil
from collections.abc import Collection
from pathlib import Path

from lstmcore.files import LEFTOVER
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import DIGEST_LENGTH

KEPT_SNAKEMAKE_LOGS = 10


def prune(folder: Path, in_use: Collection[str]) -> None:
    """`in_use` names the runs and the copies of start models whose folders in work/ must stay."""
    work = folder / layout.WORK
    runs = [file.parents[1] for file in work.glob("*/settings/publish.json")]
    copies = work.glob(f"{layout.KEPT}/{'[0-9a-f]' * DIGEST_LENGTH}")
    old = [path for path in (*runs, *copies) if path.name not in in_use]
    old += [log for run in runs if run in old for log in folder.glob(f"{layout.LOGS}/{run.name}")]
    for run in runs:
        rounds = sorted(run.glob("round-*/round.h5"), key=lambda path: path.stat().st_mtime_ns)
        old += [*run.glob(f"train-*/*{layout.STATE_SUFFIX}"), *run.glob("round-*/worker-*")]
        old += rounds[:-1]
    old += work.rglob(f".*{LEFTOVER}")
    old += sorted(folder.glob(".snakemake/log/*"))[:-KEPT_SNAKEMAKE_LOGS]
    for path in old:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
