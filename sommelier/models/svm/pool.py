"""A thread pool that trains class pairs, and lends its idle threads to the last, large ones."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from sommelier.support.parallel import cores, single_threaded_blas

Item = TypeVar("Item")


class PairPool:
    def __init__(self) -> None:
        self._size = cores()
        self._unfinished: set[int] = set()
        self._stopped = threading.Event()

    def map(self, function: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Like `thread_map`, but an interrupt also stops running items, at their next `check`."""
        self._unfinished = set(range(len(items)))

        def run(index: int) -> None:
            function(items[index])
            self._unfinished.remove(index)

        with single_threaded_blas(), ThreadPoolExecutor(self._size) as self._pool:
            try:
                list((map if self._size == 1 else self._pool.map)(run, range(len(items))))
            except BaseException:
                self._stopped.set()
                raise

    def check(self) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def share(self, function: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Work through the items from within a `map`, along with some idle threads."""
        busy, queue = len(self._unfinished), iter(items)
        # Twice a fair share, since the other pairs do not use theirs all the time.
        threads = min(self._size - busy + 1, 2 * self._size // busy, len(items))

        def work() -> None:
            for item in queue:
                self.check()
                function(item)

        helpers = [self._pool.submit(work) for _ in range(threads - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
