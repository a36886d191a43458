"""Before Snakemake looks at any job: check the settings, take the lock, tell each step its own."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from lstmcore.config.loading import changed_settings
from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.corpus.records import PAGE_TEXT
from lstmcore.documents import Document, write_document
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import (
    SOURCES,
    Contents,
    file_settings,
    with_absolute_paths,
    with_own_corrections,
)
from lstmcore.runfolder.ledger import claim, read_ledger, refuse_foreign_folder
from lstmcore.runfolder.locking import try_lock
from lstmcore.runfolder.step_settings import (
    CHANGE_NO_RESULT,
    StepSettings,
    counted,
    read_step_settings,
)
from lstmcore.tessformat import installed
from lstmcore.workflow.notice import Notice
from lstmcore.workflow.start_models import copy_folders, lines_seen_by, with_copies
from lstmcore.workflow.sweep import SweepPoint, sweep_points

ALL_SOURCES = (*SOURCES, "untranscribed")
COUNTED_FACTS = ("fold", "destination", "runs", "tesseract", "trained_lines")


@dataclass(frozen=True)
class Declaration:
    """What a rule says of its step.

    `reads` names settings, whole sections, `COUNTED_FACTS`, or "all_settings" for a record of them.
    A `shared` step runs once for a whole sweep. One that `publishes` reruns if its files are gone.
    """

    step: str
    version: int
    reads: Iterable[str] = ()
    shared: bool = False
    publishes: bool = False

    def file(self, run_id: str) -> str:
        """Name its settings file, from the folder of the results."""
        return f"{layout.WORK}/{'' if self.shared else f'{run_id}/'}settings/{self.step}.json"


class Startup:
    """Checked settings with their runs. Making one writes nothing."""

    def __init__(self, settings: Settings, verbose: bool = False) -> None:
        self.verbose = verbose
        vertical = settings.data.for_model(settings.start_model).vertical
        settings = with_own_corrections(changed_settings(settings, {"data.vertical": vertical}))
        self.settings = with_absolute_paths(settings)
        self.points = [
            replace(point, settings=with_absolute_paths(point.settings))
            for point in sweep_points(self.settings)
        ]
        _refuse_sources_among_results(self.settings)
        self.contents = Contents(self.settings.folder)
        # Now, so that a mistyped path leaves no folder behind.
        files = file_settings(dotted_values(self.settings))
        self.contents.of_settings({name: files[name] for name in ALL_SOURCES if name in files})
        if PAGE_TEXT in self.contents.formats(self.settings.ground_truth):
            self._start_from_installed()
        self.notice = Notice(self.settings)
        self._directory = str(Path.cwd())
        self._lock: BinaryIO | None = None

    def _start_from_installed(self) -> None:
        """A model that can align the pages is a better start than none, unless told otherwise."""
        settings = self.settings
        is_swept = settings.sweep.keys() & {"start_model", "network.spec"}
        if not (settings.start_model or settings.network.spec or is_swept):
            auto = {"start_model": installed.AUTO}
            self.settings = changed_settings(settings, auto)
            self.points = [
                replace(point, settings=changed_settings(point.settings, auto))
                for point in self.points
            ]

    def check(self) -> None:
        """Refuse a run that has no lines, or that would overwrite what is not ours."""
        name, is_sweep = self.settings.name, bool(self.points[0].number)
        refuse_foreign_folder(self.settings.folder, layout.written_names(name, is_sweep))
        for point in self.points:
            read_ledger(point.destination).refuse_foreign(layout.written_names(name, sweep=False))
        if not self.settings.ground_truth and not self.settings.render.wanted:
            raise LstmcoreError(
                "There are no lines to train on. Give a folder of line images with their .gt.txt "
                "files (the setting ground_truth), or text and fonts in the section `render`."
            )

    def lock(self) -> None:
        """Keep other runs out of the folder for as long as this object lives."""
        claim(self.settings.folder)
        self._lock = self._lock or try_lock(self.settings.folder / layout.WORK / "lock")
        if self._lock is None:
            raise LstmcoreError(
                f"{self.settings.folder}: another run is using this folder. "
                "Wait for it to end, or choose another name."
            )

    def tell_steps(self, declarations: list[Declaration], scratch: Path | None) -> set[str]:
        """Write the steps' settings files, and return the names of those that changed.

        A dry run gives a `scratch` folder for these, and leaves the run's own as they are.
        """
        folder, changed = self.settings.folder, set()
        self.points = [
            replace(point, settings=with_copies(point.settings, self.contents, not scratch))
            for point in self.points
        ]
        whole = SweepPoint(0, with_copies(self.settings, self.contents, not scratch), {}, None)
        for declared in declarations:
            for point in [whole] if declared.shared else self.points:
                name, new = declared.file(point.id), self._settings_of(declared, point)
                old = None
                with suppress(LstmcoreError):
                    old = read_step_settings(folder / name)
                self.notice.compare(declared.step, old, new)
                publisher = layout.WHOLE_SWEEP if declared.shared else point.id
                lost = declared.publishes and not read_ledger(point.destination).is_intact(
                    publisher
                )
                if lost or old is None or old.counted != new.counted:
                    new.write((scratch or folder) / name, None)
                    changed.add(name)
                elif not scratch:
                    new.write(folder / name, old)
        if not scratch:
            write_document(folder / layout.FROZEN_SETTINGS, self.settings.model_dump(mode="json"))
            self.contents.save()
        return changed

    def _settings_of(self, declared: Declaration, point: SweepPoint) -> StepSettings:
        reads = {*declared.reads, *(() if declared.shared else ("fold", "folds"))}
        visible, everything = reads.union(CHANGE_NO_RESULT), dotted_values(point.settings)
        values = {n: each for n, each in everything.items() if visible & {n, n.partition(".")[0]}}
        files = file_settings(values)
        facts: Document = {"run": point.id, "fold": point.fold}
        facts |= {"destination": str(point.destination), "directory": self._directory}
        # A cluster's nodes may have another Tesseract than this host, or none.
        facts["tesseract"] = ".".join(map(str, installed.followed_version()))
        if declared.shared:
            facts["runs"] = [[each.name, each.varied, each.fold] for each in self.points]
            copies = [name for run in (point, *self.points) for name in copy_folders(run.settings)]
            facts["in_use"] = [run.id for run in self.points] + copies
        if "trained_lines" in reads:
            starts = {each.settings.start_model for each in self.points}
            facts["trained_lines"] = b"".join(sorted(set(map(lines_seen_by, starts)))).hex()
        if "all_settings" in reads:
            facts["all_settings"] = point.settings.model_dump(mode="json")
        counts = {name: facts[name] for name in reads.intersection(COUNTED_FACTS)}
        counts |= counted(values, self.contents.of_settings(files)) | {"version": declared.version}
        return StepSettings(values, counts, facts)


def _refuse_sources_among_results(settings: Settings) -> None:
    """The run would write among these lines, read its own results as lines, or prune them."""
    folder = Path(os.path.realpath(settings.folder))  # Path.resolve fails on a loop of links.
    for source in (source for name in ALL_SOURCES for source in getattr(settings, name)):
        real = Path(os.path.realpath(source))
        if real == folder or real.is_relative_to(folder / layout.WORK):
            raise LstmcoreError(
                f"{source}: the run would write its own files among these lines. "
                "Choose another name or output folder, or move the lines."
            )
