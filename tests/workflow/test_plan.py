"""Which jobs a change makes run again, and what the user is told. No step runs here."""

import logging
import os
import shutil

import pytest
from lstmcore.workflow.planning import CHANGE_NO_RESULT, READS

from lstmcore.config.loading import load_settings
from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.runfolder.cleanup import prune
from lstmcore.steps import identity
from lstmcore.workflow import resources
from lstmcore.workflow.notice import announce
from lstmcore.workflow.startup import Preparation

ORDER = ["load", "initialise", "merge", "train", "maintain", "export", "evaluate", "report"]
ORDER += ["publish", "finish"]


@pytest.fixture
def lines(tmp_path):
    folder = tmp_path / "lines"
    folder.mkdir()
    for name in "abc":
        (folder / f"{name}.png").write_text(name)
        (folder / f"{name}.gt.txt").write_text(name)
    return folder


@pytest.fixture
def plan(lines, tmp_path):
    def with_changes(changes=()):
        given = {"ground_truth": lines, "output": tmp_path / "out"} | dict(changes)
        preparation = Preparation(load_settings(overrides=given))
        made = preparation.plan()
        preparation.contents.save()
        return made

    return with_changes


def pretend_done(plan):
    for job in plan.jobs.values():
        (plan.work / job.folder).mkdir(exist_ok=True)
        for name in job.outputs.values():
            (plan.work / name).touch()
    plan.model.write_text(plan.last.key)
    return plan


def pending(plan):
    return list(dict.fromkeys(job.step for job in plan.pending()))


def from_step(step):
    return ORDER[ORDER.index(step) :] if step else []


@pytest.mark.parametrize(
    ("key", "value", "first"),
    [
        ("seed", 1, "load"),
        ("data.validation_share", 0.2, "load"),
        ("network.spec", "[1,36,0,1 Lfys8 O1c1]", "initialise"),
        ("train.epochs", 2, "merge"),
        ("merge.minibatch_size", "8", "merge"),
        ("train.learning_rate", 0.5, "train"),
        ("optimization.optimize", False, "train"),
        ("export.dictionaries", "drop", "export"),
        ("export.worst_lines", 3, "evaluate"),
        ("train.checkpoint_seconds", 1, None),
        ("data.cache_mb", 1, None),
        ("cluster.threads", 3, None),
        ("distribute.rounds", 3, None),
    ],
)
def test_a_setting_reruns_its_step_and_those_after_it(plan, key, value, first):
    pretend_done(plan())
    assert pending(plan({key: value})) == from_step(first)


def test_no_setting_is_forgotten():
    read = {name for names in READS.values() for name in names}
    unread = {
        name
        for name in dotted_values(Settings())
        if name not in CHANGE_NO_RESULT and read.isdisjoint([name, name.partition(".")[0]])
    }
    assert unread == {"name", "output", "sweep", "cluster.threads", "cluster.max_minutes"}


def edit_keeping_size_and_time(folder):
    before = (folder / "a.gt.txt").stat()
    (folder / "a.gt.txt").write_text("z")
    os.utime(folder / "a.gt.txt", ns=(before.st_atime_ns, before.st_mtime_ns))


def add(folder):
    for suffix in (".png", ".gt.txt"):
        (folder / f"d{suffix}").write_text("d")


@pytest.mark.parametrize(
    ("change", "first"),
    [
        (edit_keeping_size_and_time, "load"),
        (add, "load"),
        (lambda folder: (folder / "b.png").unlink(), "load"),
        (lambda folder: os.utime(folder / "a.png", (0, 0)), None),
        (lambda folder: (folder / "notes.md").write_text("x"), None),
    ],
)
def test_lines_count_by_their_content(plan, lines, change, first):
    pretend_done(plan())
    change(lines)
    assert pending(plan()) == from_step(first)


def test_moved_lines_are_not_trained_again(plan, lines):
    pretend_done(plan())
    assert pending(plan({"ground_truth": lines.rename(lines.with_name("moved"))})) == []


@pytest.fixture
def edit_code(tmp_path, monkeypatch):
    def forget():
        identity.code_digest.cache_clear()
        identity._source.cache_clear()

    def append(module, text):
        with (copy / module).open("a") as file:
            file.write(text)
        forget()

    copy = tmp_path / "package"
    shutil.copytree(identity.PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(identity, "PACKAGE", copy)
    forget()
    yield append
    forget()


@pytest.mark.parametrize(
    ("module", "text", "first"),
    [
        ("training/stage.py", "X = 1\n", "train"),
        ("training/stage.py", "\n# A comment.\n", None),
        ("backends/cpu/recurrence.py", "X = 1\n", "initialise"),
        ("evaluation/charts.py", "X = 1\n", "report"),
        ("cli/train.py", "X = 1\n", None),
    ],
)
def test_code_reruns_the_steps_that_import_it(plan, edit_code, module, text, first):
    pretend_done(plan())
    edit_code(module, text)
    assert pending(plan()) == from_step(first)


def test_a_deleted_corpus_is_loaded_again_without_training(plan):
    done = pretend_done(plan())
    next(done.work.glob("load-*/corpus.h5")).unlink()
    assert pending(plan()) == []
    assert pending(plan({"export.dictionaries": "drop"})) == ["load", *from_step("export")]


def test_the_notice_gives_the_reasons_and_the_way_to_continue(plan, lines, caplog):
    done = pretend_done(plan({"train.epochs": 3}))
    add(lines)
    with caplog.at_level(logging.INFO, "lstmcore"):
        announce(plan({"train.epochs": 5}), done)
    assert caplog.messages[1:3] == [
        "  load: the content of ground_truth changed.",
        "  merge: train.epochs changed from 3 to 5.",
    ]
    assert caplog.messages[3].endswith(f"--start-model {done.model}")


def test_a_run_can_start_from_its_own_model(plan):
    model = pretend_done(plan()).model
    first_bytes = model.read_bytes()
    onward = pretend_done(plan({"start_model": model}))
    assert model.read_bytes() != first_bytes
    assert [copy.read_bytes() for copy in onward.work.glob("kept/*/*")] == [first_bytes]

    assert pending(plan({"start_model": model})) == []
    longer = plan({"start_model": model, "train.epochs": 9})
    assert pending(longer) == from_step("initialise")
    prune(longer)
    assert [copy.read_bytes() for copy in onward.work.glob("kept/*/*")] == [model.read_bytes()]


def test_a_checkpoint_as_start_model_may_be_pruned_meanwhile(plan):
    checkpoint = plan().folder / "checkpoints" / "best_1_100.h5"
    checkpoint.parent.mkdir()
    checkpoint.write_text("weights")
    started = plan({"start_model": checkpoint})
    checkpoint.unlink()
    assert plan({"start_model": checkpoint}).jobs == started.jobs


def count(plan, step):
    return sum(job.step == step for job in plan.jobs.values())


def test_runs_share_the_corpus_and_every_other_equal_job(plan):
    sweep = {"seed": [0, 1], "train": {"learning_rate": ["1e-3", "0.002"]}}
    swept = plan({"sweep": sweep, "folds": 3})
    assert [count(swept, step) for step in ("load", "merge", "maintain", "compare")] == [
        1,
        6,
        12,
        1,
    ]
    assert next(iter(swept.runs)) == "1_seed-0_learning_rate-0.001_fold-0"


def test_a_longer_sweep_trains_only_its_new_runs(plan):
    pretend_done(plan({"sweep": {"seed": [0, 1]}}))
    longer = plan({"sweep": {"seed": [0, 1, 2]}})
    assert {job.run for job in longer.pending() if job.step == "train"} == {"3_seed-2"}


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"data.cut": ["box"]}, "share their lines"),
        ({"seed": []}, "has no values"),
        ({"seed": ["1", "01"]}, "listed twice"),
        ({"seed": ["x"]}, "sweep: seed cannot be 'x'"),
        ({"seed": [*range(40)], "train.epochs": [*range(1, 40)]}, "limit is 1,000"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_job(plan, sweep, message):
    with pytest.raises(LstmcoreError, match=message):
        plan({"sweep": sweep})


def test_rounds_replace_the_last_stage_and_only_the_last_is_kept(plan):
    rounds = pretend_done(plan({"distribute.workers": 3, "distribute.rounds": 4}))
    assert [count(rounds, step) for step in ("train", "train_worker", "average_workers")] == [
        1,
        12,
        4,
    ]
    prune(rounds)
    (last,) = rounds.work.glob("average_workers-*")
    assert rounds.jobs[last.name.rpartition("-")[2]].options["round-index"] == "3"
    assert not list(rounds.work.glob("train_worker-*"))
    assert pending(rounds) == []


def test_pruning_removes_old_work_and_spares_the_users_files(plan):
    old = pretend_done(plan({"seed": 1}))
    own = [old.work / "my-notes" / "a.txt", old.folder / "logs" / "my-own.log"]
    for path in own:
        path.parent.mkdir()
        path.touch()
    new = pretend_done(plan())
    prune(new)
    assert {path.name for path in new.work.glob("*-*")} == {
        *(job.folder for job in new.jobs.values()),
        "my-notes",
    }
    assert all(path.exists() for path in own)


def test_resources_follow_the_data_and_the_cores(plan):
    small = pretend_done(plan({"merge.minibatch_size": "1:32", "cluster.max_minutes": 600}))
    large = plan({"render.patterns": ["#"], "render.lines": 100_000})
    assert resources.memory_mb(large, 4) > resources.memory_mb(small, 4) + 500

    train = next(job for job in small.jobs.values() if job.step == "train")
    counted = (small.work / train.inputs["minibatches"][0]).with_suffix(".json")
    minutes = []
    for lines in (48_000, 480_000, 48_000_000):
        counted.write_text(f'{{"lines_to_train": {lines}}}')
        minutes.append(resources.minutes(small, train, 4))
    assert minutes == [15, 105, 600]
    assert resources.cluster_threads(train, small.settings) == 8


def test_only_the_unfinished_runs_of_a_sweep_share_the_cores(plan):
    def threads(seeds):
        swept = plan({"sweep": {"seed": seeds}})
        share = resources.open_share(swept)
        jobs = swept.pending()
        return {job.step: resources.local_threads(job, swept.settings, 12, share) for job in jobs}

    assert (threads([0, 1, 2])["load"], threads([0, 1, 2])["train"]) == (12, 4)
    pretend_done(plan({"sweep": {"seed": [0, 1]}}))
    assert threads([0, 1, 2])["train"] == 12


def test_a_loop_of_links_is_a_missing_source(plan, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(LstmcoreError, match="no such folder or file"):
        plan({"test_data": tmp_path / "loop"})


def test_lines_among_the_runs_own_files_are_refused(plan, lines):
    with pytest.raises(LstmcoreError, match="among these lines"):
        plan({"output": lines.parent, "name": lines.name})
    rendered = shutil.copytree(lines, plan().work / f"render-{'0' * 16}" / "lines")
    with pytest.raises(LstmcoreError, match="among these lines"):
        plan({"test_data": rendered})
    assert plan({"output": lines}).jobs
