"""The ladder, the order of reading, and the plan of a run."""

import numpy as np
import pytest

from lstmcore.batching.epochs import EpochPlanner
from lstmcore.batching.minibatches import draw_minibatches, load_minibatches, save_minibatches
from lstmcore.config.merge import MergeSettings
from lstmcore.errors import LstmcoreError


def planner(widths, sources=None, seed=0, short_first=False, **settings):
    widths = np.asarray(widths)
    sources = np.zeros(len(widths), int) if sources is None else np.asarray(sources)
    lines = np.arange(len(widths))
    return EpochPlanner(lines, widths, sources, MergeSettings(**settings), seed, short_first)


def some_widths(count, seed=0):
    return np.random.default_rng(seed).normal(700, 250, count).clip(30).astype(int)


@pytest.mark.parametrize("count", [1, 15, 16, 17, 50, 333, 2000])
def test_an_epoch_has_each_line_once_and_one_partial_minibatch_at_most(count):
    widths = some_widths(count, count)
    minibatches = planner(widths, short_first=True, opening_lines=0, minibatch_size="1:16").epoch(0)
    assert sorted(np.concatenate(minibatches)) == list(range(count))
    assert len(minibatches) == -(-count // 16)
    assert all((np.diff(widths[minibatch]) >= 0).all() for minibatch in minibatches)


def test_the_padding_share_is_small_and_true():
    widths = some_widths(3000)
    plan = planner(widths)
    tasks = [
        widths[batch[at : at + 4]] for batch in plan.epoch(0) for at in range(0, len(batch), 4)
    ]
    padding = 100 * (1 - widths.sum() / sum(task.max() * len(task) for task in tasks))
    assert plan.stats.summary()["padding_percent"] == pytest.approx(padding)
    assert padding < 2.5


def test_rules_give_narrow_lines_larger_minibatches():
    widths = np.array([100] * 64 + [1000] * 64)
    minibatches = planner(widths, minibatch_size="100=1:32/1000=1:8").epoch(0)
    assert {(widths[batch[0]], len(batch)) for batch in minibatches} == {(100, 32), (1000, 8)}


def test_epochs_differ_by_number_and_seed_and_nothing_else():
    def lines(seed, number):
        return np.concatenate(planner(some_widths(200), seed=seed).epoch(number)).tolist()

    assert lines(0, 1) == lines(0, 1)
    assert lines(0, 0) != lines(0, 1) != lines(1, 1)


def test_only_the_first_epoch_runs_from_short_to_long():
    widths = some_widths(2000)
    plan = planner(widths, short_first=True)

    def trend(number):
        means = [widths[minibatch].mean() for minibatch in plan.epoch(number)]
        return np.corrcoef(means, range(len(means)))[0, 1]

    assert trend(0) > 0.8
    assert abs(trend(1)) < 0.4


@pytest.mark.parametrize(
    ("order", "expected"),
    [("sequential", [0, 1, 2, 3, 4] * 2), ("round_robin", [0, 3, 1, 4, 2, 3, 0, 4, 1, 3])],
)
def test_sources_are_read_in_sequence_or_in_turn(order, expected):
    plan = planner([90, 10, 50, 70, 20], [0, 0, 0, 1, 1], order=order, minibatch_size="1")
    assert np.concatenate(plan.epoch(0) + plan.epoch(1)).tolist() == expected


def test_a_rule_that_discards_everything_is_refused():
    with pytest.raises(LstmcoreError, match=r"discards all 5 training lines.*1:8"):
        planner(some_widths(5), minibatch_size="8").epoch(0)


def test_a_larger_budget_extends_the_plan_and_the_file_keeps_it(tmp_path):
    short, long = (draw_minibatches(planner(some_widths(50)), n, 50, 4) for n in (70, 200))
    assert 70 <= short.lines_before(len(short)) < 70 + 32
    assert long.lines_before(len(long)) == 200
    save_minibatches(tmp_path / "minibatches.h5", long, "key")
    stored = load_minibatches(tmp_path / "minibatches.h5")
    assert all(stored[step] == short[step] for step in range(len(short)))
    assert stored.statistics == long.statistics


@pytest.mark.parametrize(("rule", "opens"), [("1:16", True), ("8,16", False), ("1:2", False)])
def test_a_run_opens_with_small_minibatches_of_short_lines_if_the_rule_allows(rule, opens):
    widths = np.random.default_rng(0).integers(100, 1000, 640)
    plan = planner(widths, short_first=True, minibatch_size=rule, opening_lines=800)
    first, second, third = (plan.epoch(number) for number in range(3))
    assert (max(map(len, first)) == 4) == opens
    assert max(map(len, third)) == plan.full_size
    if opens:
        assert sorted(np.concatenate(second)) == list(range(640))
        assert max(map(len, second[:40])) == 4 < max(map(len, second))
        assert widths[np.concatenate(second[:30])].mean() < 300
