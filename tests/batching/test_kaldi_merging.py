"""Size rules, queues and statistics against the recorded output of nnet3-merge-egs."""

import json
import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from lstmcore.batching.queues import merge_examples
from lstmcore.batching.statistics import ExampleType, MergingStats
from lstmcore.config.merge import MergeSettings
from lstmcore.config.size_rules import parse_size_rules


@pytest.fixture(scope="module")
def oracle():
    return json.loads(Path(__file__).with_name("kaldi_cases.json").read_text())


def entries(specific_line):
    return sorted(re.findall(r"\d+=\{.*?\}", specific_line))


@pytest.mark.parametrize("number", range(6))
def test_kaldis_cases_are_reproduced(oracle, number):
    case = oracle["cases"][number]
    sizes = case["sizes"]
    types = map(ExampleType, sizes, case.get("structures", [0] * len(sizes)), strict=True)
    stats = MergingStats()
    minibatches = list(merge_examples(enumerate(types), parse_size_rules(case["rule"]), stats))

    legend, specific, aggregate = stats.summary()["log"]
    assert (legend, aggregate) == (oracle["legend_line"], case["aggregate_line"])
    if "structures" in case:
        assert entries(specific) == entries(case["specific_line"])
    else:
        assert specific == case["specific_line"]
    written = [(sizes[minibatch[0]], len(minibatch)) for minibatch in minibatches]
    expected = [(entry["example_size"], entry["minibatch_size"]) for entry in case["written"]]
    in_order = case["written_before_end_of_input"]
    assert written[:in_order] == expected[:in_order]
    assert sorted(written) == sorted(expected)


def test_rules_that_kaldi_rejects_are_refused_as_settings(oracle):
    for rule in [*oracle["rejected_rules"], "1:100000", "1," * 1000 + "1", "٣"]:
        with pytest.raises(ValidationError):
            MergeSettings(minibatch_size=rule)


def test_odd_rules_that_kaldi_accepts():
    rules = parse_size_rules("-5=+2, 4/0=8")
    assert [rules.sizes_for(size).largest for size in (-9, 1)] == [4, 8]
    assert MergeSettings(minibatch_size=16).minibatch_size == "16"


def test_empty_input_prints_as_in_kaldi():
    _, specific, aggregate = MergingStats().summary()["log"]
    assert specific == ""
    assert aggregate.count("-nan") == 3
