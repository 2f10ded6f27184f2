"""Running a sweep's jobs in other processes, so that one that crashes cannot end the sweep."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager
from importlib import import_module

from sommelier.config.planning import Job
from sommelier.runs.outcome import Outcome, Report
from sommelier.support.processes import start_worker
from sommelier.tracking.connection import import_mlflow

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
            self._worker.terminate()  # it takes this as Ctrl-C, and tidies the screen
            raise
        finally:
            self._pool.shutdown(wait=False)
            self._worker.join(GRACE_SECONDS if jobs else 0)

    def _start(self) -> None:
        self._pool, self._worker = start_worker()
        self._pool.submit(_warm_up, self._setup)


def _warm_up(setup: Setup) -> None:
    with setup():
        import_module("sommelier.runs.sweep")
        import_mlflow()


def work(setup: Setup, job: Job, uri: str) -> Outcome:
    with setup():
        from sommelier.runs.sweep import attempt  # late, as it brings scikit-learn

        return attempt(job, uri)
