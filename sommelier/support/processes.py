"""Starting and stopping the command's other processes, so that none outlives it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.process import BaseProcess

import psutil

GC_THRESHOLD = 200_000  # collecting the libraries' many objects would slow their import
_assistants: list[BaseProcess] = []


def start_worker() -> tuple[ProcessPoolExecutor, BaseProcess]:
    """A pool and its one new process, which leaves Ctrl-C to this one."""
    others = set(multiprocessing.active_children())
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)  # which the child inherits
    try:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        pool.submit(exit_with, os.getpid())
    finally:
        signal.signal(signal.SIGINT, previous)
    return pool, (set(multiprocessing.active_children()) - others).pop()


@contextmanager
def assistant() -> Iterator[ProcessPoolExecutor]:
    """A worker that lasts the whole block, so it can still record a run that a signal stopped."""
    pool, process = start_worker()
    pool.submit(_become_assistant)
    _assistants.append(process)
    try:
        yield pool
    finally:
        _assistants.pop().kill()


def _become_assistant() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    gc.set_threshold(GC_THRESHOLD)


@cache
def exit_with(parent: int) -> None:
    """End this process soon after its parent, however that ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # elsewhere a process keeps the id of its dead parent
        threading.Thread(target=watch, daemon=True).start()


def stop_workers() -> None:
    """Kill every descendant but the assistant, and wait until they have let go of their locks."""
    spared = {process.pid for process in _assistants}
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            # Python's resource trackers end by themselves, and complain if they are killed.
            if child.pid not in spared and "resource_tracker" not in " ".join(child.cmdline()):
                child.kill()
                deadline = time.monotonic() + 5
                while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)
