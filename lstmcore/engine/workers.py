"""A pool of threads for kernels that release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self

from threadpoolctl import threadpool_limits

from lstmcore.files import available_cores


class Workers:
    """The calling thread and `cores - 1` others. Inside the block, BLAS is held to one thread."""

    def __init__(self, cores: int | None = None) -> None:
        self.cores = max(1, cores or available_cores())
        self._pool = ThreadPoolExecutor(max(1, self.cores - 1), "lstmcore")

    def __enter__(self) -> Self:
        self._limits = threadpool_limits(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._limits.restore_original_limits()

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Apply `function` to each item and return the results in order.

        A task may call `map` itself: idle threads then help it, and it never waits for busy ones.
        """
        pending = list(enumerate(items))[::-1]
        results: list[Any] = [None] * len(pending)

        def drain() -> None:
            try:
                while task := _pop(pending):
                    results[task[0]] = function(task[1])
            finally:
                pending.clear()  # After a failure, the others stop too.

        helpers = [self._pool.submit(drain) for _ in range(min(self.cores, len(pending)) - 1)]
        try:
            drain()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
        return results


def _pop[Item](pending: list[Item]) -> Item | None:
    try:
        return pending.pop()
    except IndexError:
        return None
