"""Spreading a stream of tasks over threads or processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from lstmcore.errors import LstmcoreError

WATCHER = "watcher"
"""The name of a thread that only sleeps and looks, and so holds no lock that a fork would need."""


def map_in_order[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int, processes: int
) -> Generator[Result]:
    """Yield the results in order, never working far ahead of the consumer.

    Two or more `processes` take the place of the threads, for work that holds the GIL.
    """
    pool, workers = _pool(threads, processes)
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            with _interrupt_held():
                pending.append(pool.submit(function, task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise LstmcoreError(
            "A worker process was killed, probably for lack of memory. Try fewer --cores."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _pool(threads: int, processes: int) -> tuple[Executor, int]:
    if processes > 1:
        from concurrent.futures import ProcessPoolExecutor  # Small jobs need not wait for this.

        # Some containers have no semaphores.
        with suppress(OSError, NotImplementedError):
            context = multiprocessing.get_context("fork" if _may_fork() else "spawn")
            return ProcessPoolExecutor(processes, context, _end_with_parent), processes
    return ThreadPoolExecutor(threads), threads


def _may_fork() -> bool:
    """A fork saves each worker the imports, which take as long as a thousand lines."""
    others = set(threading.enumerate()) - {threading.current_thread()}
    return sys.platform == "linux" and all(thread.name == WATCHER for thread in others)


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """Hold back Ctrl-C. A worker that starts meanwhile never gets it, so the parent alone acts."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _end_with_parent() -> None:
    """See that this worker ends even if its parent is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
