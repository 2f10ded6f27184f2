"""Where the jobs of a sweep run. It imports nothing heavy, so that workers can start early."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from sommelier.config.planning import Job

if TYPE_CHECKING:
    from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Outcome:
    """How one job of a sweep ended."""

    job: Job
    result: "StoredRun | None" = None
    error: str | None = None
    """A job that was scored but could not be stored has both a result and an error."""
    rows: str = ""
    """Its dataset's summary."""
    unrecorded: str = ""
    """The traceback of a job that failed before it had a run."""


class Launcher(Protocol):
    def run(self, jobs: Sequence[Job], uri: str) -> Iterator[Outcome]:
        """Yield each job's outcome as soon as there is one."""

    def close(self) -> None:
        """Stop what still runs on this machine. It may be called twice."""
