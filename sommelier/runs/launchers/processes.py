"""Running a sweep's jobs in other processes, so that one that crashes cannot end the sweep."""

import multiprocessing
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import AbstractContextManager, suppress
from importlib import import_module

import psutil

from sommelier.config.planning import Job
from sommelier.runs.outcome import Outcome, Report

DIED = "Its process died, perhaps for lack of memory or time."
GRACE_SECONDS = 3

Setup = Callable[[], AbstractContextManager[object]]
"""Entered around each job, in the process that runs it."""


class InTurn:
    """The default launcher: one job after another, in one worker process.

    The worker starts at once, to import the libraries while the sweep checks its jobs.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._start()

    def run(self, jobs: Sequence[Job], uri: str, report: Report) -> None:
        """Report each job's outcome as soon as there is one."""
        try:
            for job in jobs:
                try:
                    report(self._pool.submit(work, self._setup, job, uri).result())
                except BrokenExecutor:
                    report(Outcome(job, error=DIED))
                    self._start()
        except KeyboardInterrupt:
            for worker in multiprocessing.active_children():
                worker.terminate()  # it takes this as Ctrl-C, and tidies the screen
            raise
        finally:
            self._pool.shutdown(wait=False)
            for worker in multiprocessing.active_children() if jobs else ():
                worker.join(GRACE_SECONDS)

    def _start(self) -> None:
        # The sweep answers Ctrl-C for both, and a child inherits that it is ignored.
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            self._pool.submit(_warm_up, self._setup)
        finally:
            signal.signal(signal.SIGINT, previous)


def _warm_up(setup: Setup) -> None:
    with setup():
        import_module("sommelier.runs.sweep")


def work(setup: Setup, job: Job, uri: str) -> Outcome:
    with setup():
        from sommelier.runs.sweep import attempt  # late, as it brings scikit-learn

        return attempt(job, uri)


def stop_children() -> None:
    """End every process that this one started, and wait until they have let go of their locks."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            # Python's resource trackers end by themselves, and complain if they are killed.
            if not any("resource_tracker" in part for part in child.cmdline()):
                child.kill()
                deadline = time.monotonic() + 5
                while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)
