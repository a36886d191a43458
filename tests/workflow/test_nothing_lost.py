"""A run never costs users a model or a file of their own."""

import json
import re
import shutil

import pytest

from lstmcore.files import write_atomically
from lstmcore.runfolder.ledger import LEDGER
from tests.workflow.runs import MODELS, run

pytestmark = pytest.mark.slow

OWN_MODEL = ("--start-model", "results/tiny/tiny.traineddata", "--epochs", 2)


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def published(folder):
    names = (*MODELS, "metrics.json", "report.html", "run.json", "checkpoints/best.h5")
    return [(folder / name).read_bytes() for name in names]


def test_a_rerun_keeps_each_earlier_model_and_compares_it_with_the_new_one(finished):
    first = published(finished.folder)
    done = finished.train(
        "--epochs", 25, "--test-data", finished.lines, "--set", "data.keep_overlap=true"
    )
    assert published(finished.folder / "earlier/1") == first
    assert "press Ctrl-C and add: --start-model" in done.stderr
    assert f"are kept in {finished.folder / 'earlier/1'}" in done.stdout

    metrics = json.loads((finished.folder / "metrics.json").read_text())
    command = [*finished.command()[:3], "evaluate", "--json", "earlier/1/tiny.traineddata"]
    old = json.loads(run([*command, finished.lines], finished.folder).stdout)
    assert re.search(f"100 test lines:\n +new model +{metrics['test']['cer']:.2f}%", done.stdout)
    assert f"it replaces, which has {old['cer']:.2f}% on the same lines" in done.stdout

    second = published(finished.folder)
    finished.train("--epochs", 24)
    assert [published(finished.folder / f"earlier/{n}") for n in (1, 2)] == [first, second]


def test_a_rerun_that_forgets_its_start_model_fails_and_replaces_nothing(fresh, reference):
    start = reference.folder / MODELS[0]
    fresh.train("--start-model", start, "--epochs", 1)
    before = published(fresh.folder)
    for _ in range(2):
        failed = fresh.train("--epochs", 1, succeeds=False)
        assert "has not learnt to read" in failed.stderr
        assert f"The earlier run had --start-model {start}, and this one had none" in failed.stderr
        assert published(fresh.folder) == before


def test_a_model_that_cannot_read_accuses_no_transcription(fresh):
    fresh.train("--epochs", 0.2)
    assert len((fresh.folder / "suspects.tsv").read_text().splitlines()) == 1
    assert "too badly to judge the transcriptions" in (fresh.folder / "report.html").read_text()


def test_a_sweeps_best_model_must_read_too(finished):
    before = published(finished.folder)
    failed = finished.train("--set", "folds=2", "--epochs", 0.2, succeeds=False)
    assert "has not learnt to read" in failed.stderr
    assert published(finished.folder) == before


@pytest.mark.parametrize("name", ["tiny.traineddata", "metrics.json", "work/a", "logs/load.log"])
def test_a_folder_with_the_users_files_in_the_way_is_refused_untouched(fresh, name):
    write_atomically(fresh.folder / name, "mine")
    before = everything_in(fresh.home)
    assert "which lstmcore did not write" in fresh.train(succeeds=False).stderr
    assert everything_in(fresh.home) == before


def test_the_users_files_stay_though_they_look_like_ours(finished, reference):
    checkpoint = next(reference.folder.glob("checkpoints/best_*.h5")).read_bytes()
    names = ["comparison.tsv", "checkpoints/best_1.000_100.h5", ".notes.12.tmp", "logs/my-own.log"]
    names += ["work/my-notes/a.txt", f"work/old-{'0' * 16}/a", f"logs/old-{'0' * 16}.log"]
    for name in names:
        write_atomically(finished.folder / name, checkpoint)
    finished.train("--epochs", 25)
    assert [(finished.folder / name).read_bytes() for name in names] == [checkpoint] * len(names)
    assert len(list(finished.folder.glob("checkpoints/best_*"))) == 4 + 1

    sweep = finished.train("--set", "sweep={seed: [0, 1]}", succeeds=False)
    assert "would overwrite comparison.tsv" in sweep.stderr


def test_an_emptied_model_is_restored_and_an_edited_file_is_kept(finished, reference):
    finished.train()
    (finished.folder / MODELS[0]).write_bytes(b"")
    assert "Step 1 of 1: Saving" in finished.train().stderr
    assert finished.models() == reference.models()
    assert not (finished.folder / "earlier").exists()

    (finished.folder / "suspects.tsv").write_text("my remarks")
    finished.train()
    assert (finished.folder / "earlier/1/suspects.tsv").read_text() == "my remarks"


def test_a_folder_of_the_first_release_is_ours(finished, reference):
    """It has no ledger, and its run.json has the names of the files."""
    (finished.folder / LEDGER).unlink()
    shutil.rmtree(finished.folder / "work")
    record = json.loads((finished.folder / "run.json").read_text())
    old = {
        key: record[key] for key in ("key", "data_hash", "fold", "versions", "settings", "files")
    }
    (finished.folder / "run.json").write_text(json.dumps(old))
    before = published(finished.folder)
    assert "the one that it replaces" in finished.train("--epochs", 25).stdout
    assert published(finished.folder / "earlier/1") == before


def test_a_changed_command_goes_on_from_the_newest_own_model(finished, reference):
    def copies():
        return [copy.read_bytes() for copy in finished.folder.glob("work/kept/*/*")]

    keep_trained = "--set", "export.keep_start_if_better=false"
    finished.train(*OWN_MODEL, *keep_trained)
    assert copies() == [reference.models()[0]]
    newest = finished.models()[0]
    assert newest != reference.models()[0]
    assert finished.would_run(*OWN_MODEL, *keep_trained) == []
    assert "train" not in finished.would_run(*OWN_MODEL)
    finished.train(*OWN_MODEL, "--seed", 1)
    assert copies() == [newest]


@pytest.mark.parametrize("name", ["base.traineddata", MODELS[0]])
def test_a_start_model_in_the_runs_folder_that_is_replaced_trains_again(finished, reference, name):
    options = "--start-model", finished.folder / name, "--epochs", 1
    (finished.folder / name).write_bytes(reference.models()[0])
    finished.train(*options)
    assert finished.would_run(*options) == []
    (finished.folder / name).write_bytes(reference.models()[1])
    assert "The content of start_model changed" in finished.train(*options).stderr
    assert "Its weights are 8-bit" in finished.log()


def test_a_checkpoint_as_start_model_may_be_pruned_meanwhile(finished):
    kept = finished.folder.glob("checkpoints/best_*.h5")
    checkpoint = min(kept, key=lambda path: float(path.stem.split("_")[1]))
    finished.train("--start-model", checkpoint, "--epochs", 2)
    assert not checkpoint.exists()
    assert finished.would_run("--start-model", checkpoint, "--epochs", 2) == []
