import csv
import json

import pytest

from lstmcore.documents import write_document
from lstmcore.errors import LstmcoreError
from lstmcore.spreadsheet import write_table
from lstmcore.steps.compare import RunResult, compare_runs


def finished(folder, name, validation, test, varied, fold=None):
    metrics = {
        "validation": {"cer": validation, "cer_interval": [0, 9], "wer": 5},
        "test": {"cer": test, "wer": 5},
        "lines_trained": 100,
        "training_seconds": 1.5,
    }
    write_document(folder / name, metrics)
    return RunResult(name, folder / name, varied, fold)


def compared(folder, runs):
    best = compare_runs(runs, folder / "table.tsv", folder / "table.json")
    with (folder / "table.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert json.loads((folder / "table.json").read_text())["best"] == best.name
    return best.name, rows


def test_validation_lines_alone_choose(tmp_path):
    runs = [finished(tmp_path, "a", 2, 0, {"seed": 0}), finished(tmp_path, "b", 1, 9, {"seed": 1})]
    best, rows = compared(tmp_path, runs)
    assert best == "b"
    assert [(row["run"], row["best"], row["seed"], row["test_cer"]) for row in rows] == [
        ("b", "yes", "1", "9"),
        ("a", "", "0", "0"),
    ]


def test_one_lucky_fold_does_not_beat_a_better_mean(tmp_path):
    rates = {("lucky", 0): 0.1, ("lucky", 1): 5, ("steady", 0): 2, ("steady", 1): 1}
    runs = [
        finished(tmp_path, f"{kind}{fold}", rate, 0, {"network.spec": kind}, fold)
        for (kind, fold), rate in rates.items()
    ]
    best, rows = compared(tmp_path, runs)
    assert best == "steady1"
    assert float(rows[0]["group_cer"]) == 1.5


def test_damaged_metrics_are_named(tmp_path):
    (tmp_path / "metrics.json").write_text("{")
    with pytest.raises(LstmcoreError, match=r"metrics\.json: the JSON is damaged"):
        compared(tmp_path, [RunResult("a", tmp_path / "metrics.json")])


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", " @A1", "-x", 'a\tb,=1 "c"', -2.5, None]
    write_table(tmp_path / "table.tsv", ["+header"], [row])
    with (tmp_path / "table.tsv").open() as file:
        assert list(csv.reader(file, delimiter="\t")) == [
            ["'+header"],
            ["'=1+1", "' @A1", "'-x", 'a\tb,=1 "c"', "-2.5", ""],
        ]


def test_documents_are_strict_json(tmp_path):
    write_document(tmp_path / "a.json", {"curve": [{"loss": float("nan")}, float("inf")]})
    assert json.loads((tmp_path / "a.json").read_text()) == {"curve": [{"loss": None}, None]}
