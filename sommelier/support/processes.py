"""A worker process that leaves Ctrl-C to the command, and never outlives it."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import psutil

GC_THRESHOLD = 200_000  # collecting the libraries' many objects would slow their import


class Worker(ProcessPoolExecutor):
    def __init__(self) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        others = set(multiprocessing.active_children())
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)  # which the child inherits
        try:
            self.submit(_begin)
        finally:
            signal.signal(signal.SIGINT, previous)
        (self.process,) = set(multiprocessing.active_children()) - others

    def kill(self) -> None:
        """End the process and those it started. Returns once it has let go of its locks."""
        with suppress(psutil.Error):
            for child in psutil.Process(self.process.pid).children(recursive=True):
                child.kill()
        self.process.kill()
        self.shutdown()


def _begin() -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(GC_THRESHOLD)
    threading.Thread(target=exit_with_parent, daemon=True).start()
