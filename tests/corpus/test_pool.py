import os
import signal
import sys
import threading
from concurrent import futures
from itertools import count, islice

import pytest

from lstmcore.corpus import sources
from lstmcore.corpus.pool import WATCHER, map_in_order
from lstmcore.errors import LstmcoreError
from tests.samples import rendered_lines


def process_after(sent):
    os.kill(os.getpid(), sent)
    return os.getpid()


def test_results_come_in_order_and_few_tasks_are_taken_ahead():
    tasks = count()
    assert list(islice(map_in_order(str, tasks, threads=2, processes=0), 3)) == ["0", "1", "2"]
    assert next(tasks) < 10


def test_worker_processes_leave_ctrl_c_to_the_parent():
    workers = list(map_in_order(process_after, [signal.SIGINT] * 3, threads=1, processes=2))
    assert len(workers) == 3 and os.getpid() not in workers
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def started_as(_):
    return started_as.__dict__.get("way", "spawn")


@pytest.mark.slow
def test_workers_are_forked_only_if_no_other_thread_is_at_work(monkeypatch):
    monkeypatch.setattr(started_as, "way", "fork", raising=False)
    for name, way in ((WATCHER, "fork" if sys.platform == "linux" else "spawn"), ("busy", "spawn")):
        threads = [threading.current_thread(), threading.Thread(name=name)]
        monkeypatch.setattr(threading, "enumerate", threads.copy)
        assert list(map_in_order(started_as, [0], threads=1, processes=2)) == [way]


def test_a_killed_worker_gives_a_message():
    with pytest.raises(LstmcoreError, match="was killed"):
        list(map_in_order(process_after, [signal.SIGKILL], threads=1, processes=2))


def test_threads_stand_in_where_there_are_no_semaphores(monkeypatch):
    def refuse(*_):
        raise OSError("Function not implemented")

    monkeypatch.setattr(futures, "ProcessPoolExecutor", refuse)
    assert list(map_in_order(process_after, [0], threads=1, processes=2)) == [os.getpid()]


def test_processes_find_the_same_lines_and_faults_as_threads(tmp_path, monkeypatch):
    lines = rendered_lines(tmp_path / "lines", 40)
    (lines / "0007.png").write_bytes(b"damaged")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "LINES_PER_PROCESS", 10)
    relative = [lines.relative_to(tmp_path)]
    found = [each for _, each in sources.read_sources(relative, sources.AS_GIVEN, 2, spawn=True)]
    assert found == list(sources.read_lines(relative, cores=1))
    assert [item.kind for item in found] == ["gt.txt"] * 7 + ["unreadable image"] + ["gt.txt"] * 32
