"""`lstmcore train` from end to end: what it delivers, says and leaves alone."""

import csv
import json
import shutil
from dataclasses import replace

import pytest

from lstmcore.corpus.store import Corpus
from lstmcore.model.trained_lines import mark_of, marks_in
from lstmcore.tessformat.loading import load_model
from tests.samples import pairs, rendered_lines
from tests.workflow.runs import MODELS, assert_plain, run

pytestmark = pytest.mark.slow


def test_a_run_delivers_its_files_and_writes_nowhere_else(first_run):
    project, _ = first_run
    names = {path.name for path in project.folder.iterdir()}
    assert names >= {*MODELS, "report.html", "metrics.json", "run.json", "checkpoints", "logs"}
    assert len(list(project.folder.glob("checkpoints/*.h5"))) > 1
    assert [*project.home.iterdir(), *project.home.glob("*/*")] == [
        project.folder.parent,
        project.folder,
    ]
    assert len(list(project.lines.iterdir())) == 200
    assert not list(project.folder.rglob("*.state"))

    record = json.loads((project.folder / "run.json").read_text())
    assert record["settings"]["train"]["epochs"] == 30
    assert record["data_hash"]
    assert record["versions"].keys() >= {"lstmcore", "numba", "python"}


def test_stock_tesseract_reads_new_lines_with_the_result(reference, tesseract, tmp_path):
    images, truths = pairs(rendered_lines(tmp_path, 20, seed=1))
    texts = tesseract(reference.folder / MODELS[0], images)
    assert sum(text == truth for text, truth in zip(texts, truths, strict=False)) >= 15


def test_a_repeated_run_does_nothing_but_print_the_result(first_run):
    project, first = first_run
    log = project.log()
    again = project.train("--cores", 1)
    assert "Nothing to be done" in again.stderr
    assert again.stdout == first.stdout
    assert project.log() == log


def test_a_copied_folder_and_a_deleted_model_need_no_training(finished, reference):
    shutil.rmtree(finished.folder / ".snakemake")
    (finished.folder / MODELS[1]).unlink()
    done = finished.train("--set", "export.worst_lines=3", "--verbose")
    assert "This run will do: evaluate, report, publish." in done.stderr
    assert "export.worst_lines changed from 20 to 3" in done.stderr
    assert " train: " not in finished.log().removeprefix(reference.log())
    assert finished.models() == reference.models()

    (finished.folder / MODELS[0]).unlink()
    assert "Step 1 of 1: Saving" in finished.train("--set", "export.worst_lines=3").stderr
    assert finished.models() == reference.models()


def test_a_failing_rerun_shows_one_message_and_keeps_the_model(finished, reference):
    done = finished.train("--set", "network.spec=[1,24,0,1 Nonsense O1c1]", succeeds=False)
    assert done.stderr.count("Error") == 1
    assert "Nonsense" in done.stderr.partition("Error")[2]
    assert "Nonsense" in finished.log()
    assert "The run did not finish" in done.stderr.splitlines()[-1]
    assert finished.models() == reference.models()


def test_a_wrong_path_is_named_and_leaves_nothing_behind(fresh):
    assert "no-such-folder" in fresh.train("no-such-folder", succeeds=False).stderr
    assert not list(fresh.home.iterdir())


def test_training_continues_from_the_runs_own_model_once(finished):
    onward = ("--start-model", "results/tiny/tiny.traineddata", "--epochs", 2)
    done = finished.train(*onward)
    assert_plain(done.stderr + done.stdout)
    metrics = json.loads((finished.folder / "metrics.json").read_text())
    assert metrics["lines_trained"] < 300
    assert metrics["validation"]["cer"] <= metrics["validation"]["models"]["start"]["cer"]
    assert "Nothing to be done" in finished.train(*onward).stderr


def test_a_sweep_ends_in_a_table_and_its_best_model(finished, reference):
    done = finished.train("--set", "sweep={train.epochs: [0.2, 30]}")
    with (finished.folder / "comparison.tsv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert [(row["run"], row["best"]) for row in rows] == [
        ("2_epochs-30.0", "yes"),
        ("1_epochs-0.2", ""),
    ]
    assert finished.models() == reference.models()
    assert (
        finished.folder / "runs" / "1_epochs-0.2" / MODELS[0]
    ).read_bytes() not in reference.models()
    assert "comparison.tsv" in done.stdout
    assert_plain(done.stderr + done.stdout)

    reordered = finished.train("--set", "sweep={train.epochs: [30, 0.3]}").stderr
    assert "The sweep changed" in reordered
    assert "[2_epochs-0.3] Learning" in reordered
    assert "[1_epochs-30.0] Learning" not in reordered
    assert len(list(finished.folder.glob("work/*/train-0"))) == 2
    assert finished.models() == reference.models()


def test_folds_validate_on_every_line_once(fresh):
    fresh.train("--set", "folds=2", "--epochs", 0.5)
    metrics = [json.loads(path.read_text()) for path in fresh.folder.glob("runs/*/metrics.json")]
    assert len(metrics) == 2
    assert sum(fold["validation"]["lines"] for fold in metrics) == 100
    assert len(list(fresh.folder.glob("work/**/corpus.h5"))) == 1


def test_rounds_of_workers_train_one_model(finished):
    finished.train("--set", "distribute={workers: 2, rounds: 2}")
    metrics = json.loads((finished.folder / "metrics.json").read_text())
    assert metrics["validation"]["cer"] < 25
    assert len(list(finished.folder.glob("logs/run/train_worker-*"))) == 4
    assert not list(finished.folder.glob("work/run/round-*/worker-*"))
    assert [path.parent.name for path in finished.folder.glob("work/run/*/round.h5")] == ["round-1"]
    assert finished.would_run("--set", "distribute={workers: 2, rounds: 2}") == []


def test_steps_work_by_hand(reference, tmp_path):
    steps = [*reference.command()[:3], "steps"]
    given = ["--config", reference.config, "--set", f"ground_truth={reference.lines}"]
    run([*steps, "load", *given, "--output", "corpus.h5"], tmp_path)
    run([*steps, "initialise", *given, "--corpus", "corpus.h5", "--output", "start.h5"], tmp_path)
    assert "Lfx24" in run([*steps[:3], "inspect", "start.h5"], tmp_path).stdout
    assert "steps" not in run([*steps[:3], "--help"], tmp_path).stdout


@pytest.mark.parametrize("start", [MODELS[1], "checkpoints/best.h5"])
def test_a_model_of_ours_is_not_validated_on_lines_that_it_was_trained_on(
    fresh, reference, tmp_path, start
):
    def lines(project, role):
        with Corpus(project.folder / "work/load/corpus.h5") as corpus:
            return set(corpus.digests(getattr(corpus, role)))

    more = rendered_lines(tmp_path / "more", 40, seed=5)
    onward = "--start-model", reference.folder / start, "--seed", 1, "--epochs", 0.5
    assert "too good" not in fresh.train(more, *onward).stdout
    assert lines(fresh, "validation")
    assert not lines(fresh, "validation") & lines(reference, "train")
    remembered = set(marks_in(load_model(fresh.folder / MODELS[0]).trained_lines))
    assert remembered >= set(map(mark_of, lines(fresh, "train") | lines(reference, "train")))

    seen = replace(fresh, lines=more).train(*onward, "--validation-data", reference.lines)
    assert "figures are too good" in seen.stdout
