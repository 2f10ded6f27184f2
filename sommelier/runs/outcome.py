"""How one job of a sweep ended. Apart from `sweep`, so that it imports nothing heavy."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sommelier.config.planning import Job

if TYPE_CHECKING:
    from sommelier.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Outcome:
    job: Job
    result: "StoredRun | None" = None
    error: str | None = None
    """A job that was scored but could not be stored has both a result and an error."""
    rows: str = ""
    """Its dataset's summary."""
    unrecorded: str = ""
    """The traceback of a job that failed before it had a run."""
