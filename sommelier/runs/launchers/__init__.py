"""Where the jobs of a sweep run."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from sommelier.config.planning import Job
from sommelier.runs.outcome import Outcome


class Launcher(Protocol):
    def run(self, jobs: Sequence[Job], uri: str) -> Iterator[Outcome]:
        """Yield each job's outcome as soon as there is one."""

    def close(self) -> None:
        """Stop what still runs on this machine. It may be called twice."""
