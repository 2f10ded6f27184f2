"""One job after another, in a second process, so that a job that crashes cannot end the sweep."""

import multiprocessing
import signal
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib import import_module

from sommelier.config.planning import Job
from sommelier.runs.launchers.processes import DIED, Setup, work
from sommelier.runs.outcome import Outcome, Report

GRACE_SECONDS = 3


class InTurn:
    """Starts its process at once, to import the libraries while the sweep checks its jobs."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._start()

    def run(self, jobs: Sequence[Job], uri: str, report: Report) -> None:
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
