"""The thread pool."""

import threading

import pytest

from lstmcore.engine.workers import Workers


def test_results_keep_their_order_and_maps_may_nest():
    with Workers(3) as workers:
        found = workers.map(lambda n: workers.map(lambda m: n * m, range(5)), range(20))
    assert found == [[n * m for m in range(5)] for n in range(20)]


def test_a_lone_task_gets_the_idle_cores():
    meeting = threading.Barrier(3, timeout=30)
    with Workers(3) as workers:
        [arrivals] = workers.map(lambda _: workers.map(lambda _: meeting.wait(), range(3)), [0])
    assert sorted(arrivals) == [0, 1, 2]


def test_a_failure_reaches_the_caller():
    with Workers(2) as workers, pytest.raises(ZeroDivisionError):
        workers.map(lambda n: 1 / (n - 7), range(50))
