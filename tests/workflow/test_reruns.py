"""Which rules Snakemake runs after a change, and what the user is told."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder.digests import Contents, files_as_counted
from lstmcore.runfolder.step_settings import CHANGE_NO_RESULT
from tests.workflow.runs import CHECKOUT, copy_workflow, run, snakemake

pytestmark = pytest.mark.slow

ORDER = ["load", "initialise", "merge", "train", "maintain", "export", "evaluate", "report"]
ORDER += ["publish", "finish"]


def from_step(step):
    return ORDER[ORDER.index(step) :] if step else []


@pytest.fixture
def moved_lines(reference, tmp_path):
    """The finished run, with a copy of its lines that the test may change."""
    return replace(reference, lines=shutil.copytree(reference.lines, tmp_path / "lines"))


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ("seed=1", "load"),
        ("data.validation_share=0.2", "load"),
        ("finetune.freeze=[1]", "initialise"),
        ("train.epochs=2", "merge"),
        ("merge.minibatch_size=8", "merge"),
        ("train.learning_rate=0.5", "train"),
        ("optimization.optimize=false", "train"),
        ("export.dictionaries=drop", "export"),
        ("export.worst_lines=3", "evaluate"),
        ("train.checkpoint_seconds=1 data.cache_mb=1 cluster.threads=3 distribute.rounds=3", None),
    ],
)
def test_a_setting_reruns_its_step_and_those_after_it(reference, changes, first):
    options = (word for change in changes.split() for word in ("--set", change))
    assert reference.would_run(*options) == from_step(first)


def test_no_setting_is_forgotten(reference):
    files = [
        path for path in reference.folder.glob("work/**/settings/*.json") if path.stem != "all"
    ]
    counted = {name for path in files for name in json.loads(path.read_text())["counted"]}
    unread = dotted_values(Settings()).keys() - counted - set(CHANGE_NO_RESULT)
    assert unread == {"sweep", "cluster.threads", "cluster.max_minutes"}


def edit_keeping_size_and_time(folder):
    path = folder / "0000.gt.txt"
    before = path.stat()
    path.write_text("x" + path.read_text()[1:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def add(folder):
    for suffix in (".png", ".gt.txt"):
        shutil.copy(folder / f"0000{suffix}", folder / f"new{suffix}")


def touch_and_leave_a_note(folder):
    os.utime(folder / "0000.png", (0, 0))
    (folder / "notes.md").write_text("x")


@pytest.mark.parametrize(
    ("change", "first"),
    [
        (edit_keeping_size_and_time, "load"),
        (add, "load"),
        (lambda folder: (folder / "0001.png").unlink(), "load"),
        (touch_and_leave_a_note, None),
    ],
)
def test_lines_count_by_their_content_and_not_by_their_place(moved_lines, change, first):
    change(moved_lines.lines)
    assert moved_lines.would_run() == from_step(first)


def test_a_version_reruns_its_step_and_a_reworded_message_nothing(reference, tmp_path):
    shutil.copytree(CHECKOUT / "lstmcore", tmp_path / "lstmcore")
    copy_workflow(tmp_path)

    def after_edit(name, old, new):
        text = (tmp_path / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))
        return reference.train("--", "-n", env=os.environ | {"PYTHONPATH": str(tmp_path)})

    assert (
        "Nothing to be done"
        in after_edit("lstmcore/steps/train.py", "Learning from", "From").stdout
    )
    done = after_edit("rules/deliver.smk", '"report", version=', '"report", version=100 + ')
    assert "does `report` in another way" in done.stderr
    assert "rule report:" in done.stdout
    assert "rule evaluate:" not in done.stdout


def test_a_dry_run_gives_the_reasons_and_leaves_the_run_as_it_is(moved_lines, reference):
    add(moved_lines.lines)
    told = moved_lines.train("--epochs", 5, "--", "--dry-run").stderr
    assert "The content of ground_truth changed.\ntrain.epochs changed from 30 to 5.\n" in told
    assert reference.would_run() == []


def test_a_deleted_corpus_is_not_missed_until_it_is_needed(finished):
    finished.train()
    (finished.folder / "work/load/corpus.h5").unlink()
    assert finished.would_run() == []


def test_settings_that_come_back_by_another_route_are_not_taken_for_done(finished, snakefile):
    """Plain Snakemake keeps its records in another folder than `lstmcore train`."""

    def by_snakemake():
        given = "--configfile", finished.config, "--config", f"ground_truth={finished.lines}"
        options = *snakefile, "--workflow-profile", "none", "-c1"
        snakemake(finished.home, *options, "--nolock", *given)
        return json.loads((finished.folder / "metrics.json").read_text())["settings"]

    assert by_snakemake()["export"]["worst_lines"] == 20
    finished.train("--set", "export.worst_lines=3")
    assert by_snakemake()["export"]["worst_lines"] == 20


def test_a_line_edited_after_the_start_and_put_back_leaves_no_stale_result(fresh, tmp_path):
    project = replace(fresh, lines=shutil.copytree(fresh.lines, tmp_path / "lines"))
    project.train("--", "--until", "load")
    text = project.lines / "0000.gt.txt"
    original = text.read_text()
    text.write_text("999\n")
    step = [*project.command()[:3], "steps", "load", "--output", "work/load/corpus.h5"]
    late = run([*step, "--frozen", "work/settings/load.json"], project.folder, succeeds=False)
    assert "ground_truth changed while the run was reading them" in late.stderr
    text.write_text(original)
    with Corpus(project.folder / "work/load/corpus.h5") as corpus:
        assert corpus.texts[0] == original.strip()


def test_a_line_edited_and_put_back_while_it_is_loaded_fails_the_job(moved_lines):
    files, text = {"ground_truth": [str(moved_lines.lines)]}, moved_lines.lines / "0000.gt.txt"
    counted = Contents(moved_lines.folder).of_settings(files)
    with (
        pytest.raises(LstmcoreError, match="changed while the run was reading"),
        files_as_counted(files, counted, moved_lines.folder),
    ):
        text.write_text(text.read_text())
