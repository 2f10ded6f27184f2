"""Using every core without changing the answer.

BLAS and OpenMP sum in an order that depends on their thread count. So they get one thread each,
and work is spread as pieces whose bounds do not depend on the number of cores.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER = "sommelier-worker"


def _in_worker() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


def cores() -> int:
    """This job's share of the machine. joblib gives its workers theirs in OMP_NUM_THREADS."""
    if _in_worker():
        return 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return int(share) if share.isdigit() and int(share) else joblib.cpu_count()


def pieces(count: int, size: int) -> list[slice]:
    """At least one slice of `count` rows."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map on threads, in order. Nested calls run inline; an interrupt drops the queued items."""
    if _in_worker():
        return [function(item) for item in items]
    with threadpool_limits(1):
        pool = ThreadPoolExecutor(cores(), thread_name_prefix=_WORKER)
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)
