"""A step whose result changes needs a new version, or users' runs would keep the old result."""

import json
from copy import deepcopy

import pytest

from lstmcore.cli.steps import STEPS
from tests.workflow.stored_results import (
    PAGE_RESULTS,
    STORED,
    agree,
    current_results,
    forgotten_version,
)


@pytest.mark.slow
def test_each_step_gives_the_result_that_is_stored_for_its_version(tmp_path):
    stored, current = json.loads(STORED.read_text()), current_results(tmp_path)
    assert {*current, *PAGE_RESULTS} == {*stored} == {*STEPS}
    assert not forgotten_version(stored, current), "raise this step's version in rules/"
    for step, result in current.items():
        is_stored = stored[step]["version"] == result["version"] and agree(stored[step], result)
        assert is_stored, f"{step}: run python -m tests.workflow.stored_results"


def test_only_a_version_at_or_before_a_step_excuses_its_change():
    stored = json.loads(STORED.read_text())
    for raised, forgotten in [("export", "train"), ("train", None), ("merge", None)]:
        changed = deepcopy(stored)
        changed["train"]["close"] = "9 " + changed["train"]["close"].partition(" ")[2]
        changed[raised]["version"] += 1
        assert forgotten_version(stored, changed) == forgotten
