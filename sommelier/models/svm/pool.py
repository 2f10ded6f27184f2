"""A thread pool that trains class pairs, and lends its idle threads to the last, large ones."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from sommelier.support.parallel import cores, single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")


class PairPool:
    def __init__(self) -> None:
        self._size = cores()
        self._unfinished: set[int] = set()
        self._stopped = threading.Event()
        self._pool = ThreadPoolExecutor(self._size)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Like `thread_map`, but an interrupt also stops running items, at their next `check`."""
        self._unfinished = set(range(len(items)))

        def run(index: int) -> Result:
            result = function(items[index])
            self._unfinished.remove(index)
            return result

        with single_threaded_blas(), self._pool:
            if self._size == 1:
                return [function(item) for item in items]
            try:
                return list(self._pool.map(run, range(len(items))))
            finally:
                self._stopped.set()

    def check(self) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def share(self, function: Callable[[Item], None], pieces: Sequence[Item]) -> None:
        """Work through the pieces of an item, along with any threads that have nothing to do."""
        queue = iter(pieces)

        def work() -> None:
            for piece in queue:
                self.check()
                function(piece)

        idle = min(self._size - len(self._unfinished), len(pieces) - 1)
        helpers = [self._pool.submit(work) for _ in range(idle)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
