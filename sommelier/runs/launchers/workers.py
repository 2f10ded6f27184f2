"""Running a sweep's jobs on this machine, each in a worker whose crash cannot end the others."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager
from importlib import import_module

from sommelier.config.planning import Job
from sommelier.runs.launchers import Outcome
from sommelier.support.parallel import cores
from sommelier.support.processes import Worker
from sommelier.tracking.connection import import_mlflow

DIED = "Its process died, perhaps for lack of memory or time."
GRACE_SECONDS = 3

Setup = Callable[[], AbstractContextManager[object]]
"""Entered around each job, in the process that runs it."""


class Workers:
    """Worker processes, started at once to import libraries while the sweep checks its jobs."""

    def __init__(self, setup: Setup, count: int) -> None:
        self._setup = setup
        self._cores_each = max(cores() // count, 1)
        self._idle = [self._start() for _ in range(count)]
        self._busy: dict[Future, tuple[Worker, Job]] = {}

    def run(self, jobs: Sequence[Job], uri: str) -> Iterator[Outcome]:
        waiting = list(jobs)
        while waiting or self._busy:
            while waiting and self._idle:
                worker, job = self._idle.pop(), waiting.pop(0)
                self._busy[worker.submit(work, self._setup, job, uri)] = worker, job
            for future in wait(self._busy, return_when=FIRST_COMPLETED).done:
                worker, job = self._busy.pop(future)
                died = isinstance(future.exception(), BrokenExecutor)
                self._idle.append(self._start() if died else worker)
                yield Outcome(job, error=DIED) if died else future.result()

    def close(self) -> None:
        """End the workers. One that is in a job takes SIGTERM as Ctrl-C, and records that."""
        busy = [worker for worker, _ in self._busy.values()]
        for worker in busy:
            worker.process.terminate()
        wait(self._busy, GRACE_SECONDS)
        for worker in self._idle + busy:
            worker.kill()

    def _start(self) -> Worker:
        worker = Worker()
        worker.submit(_warm_up, self._setup, self._cores_each)
        return worker


def _warm_up(setup: Setup, share: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(share)
    with setup():
        import_module("sommelier.runs.sweep")
        import_mlflow()


def work(setup: Setup, job: Job, uri: str) -> Outcome:
    with setup():
        from sommelier.runs.sweep import attempt  # late, as it brings scikit-learn

        return attempt(job, uri)
