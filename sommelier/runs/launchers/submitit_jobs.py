"""Running a sweep's jobs on Slurm, with the settings of Hydra's submitit launcher.

The launcher itself reports nothing until the end, and stops waiting at the first dead job.
"""

import shutil
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

from sommelier.config.planning import Job
from sommelier.runs.launchers import Outcome
from sommelier.runs.launchers.workers import DIED, Setup, work
from sommelier.support import cache, progress
from sommelier.tracking.credentials import redact


@dataclass
class _Requeued(submitit.helpers.Checkpointable):
    """A job that starts again if Slurm preempts it, or stops it at its time limit."""

    run: partial

    def __call__(self, job: Job) -> Outcome:
        return self.run(job)


class SubmititJobs:
    def __init__(self, setup: Setup, settings: dict[str, Any]) -> None:
        self._setup = setup
        self._cluster = "slurm" if "Slurm" in settings.pop("_target_") else "local"
        shared = {field.name for field in fields(BaseQueueConf)}
        self._settings = {
            key if key in shared else f"{self._cluster}_{key}": v for key, v in settings.items()
        }
        self._submitted: dict[submitit.Job[Outcome], Job] = {}

    def run(self, jobs: Sequence[Job], uri: str) -> Iterator[Outcome]:
        if not jobs:
            return
        (sweeps := cache.folder().absolute() / "sweeps").mkdir(parents=True, exist_ok=True)
        private = tempfile.mkdtemp(dir=sweeps)  # the URI may hold a password
        settings = self._settings
        folder = settings.pop("submitit_folder") or f"{private}/%j"
        limits = {key: settings.pop(key) for key in list(settings) if "max_num_timeout" in key}
        executor = submitit.AutoExecutor(folder, self._cluster, **limits)
        executor.update_parameters(**settings)
        array = executor.map_array(_Requeued(partial(work, self._setup, uri=uri)), jobs)
        self._submitted = dict(zip(array, jobs, strict=True))
        for each in submitit.helpers.as_completed(array, poll_frequency=1):
            job = self._submitted.pop(each)
            if error := each.exception():
                said = textwrap.shorten(str(error), 600)
                yield Outcome(job, error=redact(f"{DIED} The launcher said: {said}"))
            else:
                yield each.result()
        shutil.rmtree(private, ignore_errors=True)

    def close(self) -> None:
        unfinished, self._submitted = self._submitted, {}
        if self._cluster == "local":
            for each in unfinished:
                each.cancel()
        elif unfinished:
            progress.note("Jobs already given to Slurm go on. Stop them with scancel.")
