"""What every way of launching jobs shares."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Protocol

import psutil

from sommelier.config.planning import Job
from sommelier.runs.outcome import Outcome, Report

DIED = "Its process died, perhaps for lack of memory or time."

Setup = Callable[[], AbstractContextManager[object]]
"""Entered around each job, in the process that runs it."""


class Launcher(Protocol):
    def run(self, jobs: Sequence[Job], uri: str, report: Report) -> None:
        """Report every job's outcome, as soon as there is one."""


def work(setup: Setup, job: Job, uri: str) -> Outcome:
    with setup():
        from sommelier.runs.sweep import attempt  # late, as it brings scikit-learn and MLflow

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
