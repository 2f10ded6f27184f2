"""Using every core without changing the answer.

BLAS and OpenMP sum in an order that depends on their thread count. So they get one thread each,
and work is spread as pieces whose bounds do not depend on the number of cores.
"""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import LibController, OpenBLASController, get_cached_controller

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER = "sommelier-worker"

# A library's file, with the thread's id where each thread has a limit of its own.
_Limit = tuple[str, int | None]
_lock = threading.Lock()
_users: Counter[_Limit] = Counter()
_original: dict[_Limit, int] = {}


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread until the last user, on any thread, has left.

    It covers the libraries loaded so far, so enter it again after a late import.
    """
    libraries = {_limit_of(each): each for each in get_cached_controller().lib_controllers}
    with _lock:
        for limit, library in libraries.items():
            _users[limit] += 1
            if _users[limit] == 1:
                _original[limit] = library.num_threads
                _set_threads(library, 1)
    try:
        yield
    finally:
        with _lock:
            for limit, library in libraries.items():
                _users[limit] -= 1
                if not _users[limit]:
                    del _users[limit]
                    _set_threads(library, _original.pop(limit))


def _limit_of(library: LibController) -> _Limit:
    kinds = {library.internal_api, getattr(library, "threading_layer", None)}
    per_thread = kinds & {"openmp", "mkl"} and library.prefix != "vcomp"
    return library.filepath, threading.get_ident() if per_thread else None


def _set_threads(library: LibController, count: int) -> None:
    # threadpoolctl ignores every thread but the one that last set OpenBLAS's limit, and the last
    # user to leave need not be the first that came.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


def _in_worker() -> bool:
    return threading.current_thread().name.startswith(_WORKER)


def cores() -> int:
    """This job's share of the machine. joblib gives its workers theirs in OMP_NUM_THREADS."""
    if _in_worker():
        return 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdigit() and int(share):
        return int(share)
    import joblib

    return joblib.cpu_count()


def pieces(count: int, size: int) -> list[slice]:
    """At least one slice of `count` rows."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map on threads, in order. An interrupt drops the queued items.

    A single item and nested calls run inline.
    """

    def limited(item: Item) -> Result:
        with single_threaded_blas():  # OpenMP's limit is per thread
            return function(item)

    items = list(items)
    with single_threaded_blas():
        if len(items) < 2 or _in_worker():
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(cores(), thread_name_prefix=_WORKER)
        try:
            return list(pool.map(limited, items))
        finally:
            pool.shutdown(cancel_futures=True)
