"""A sweep checks every job first, skips the finished ones, and goes on when one fails."""

import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.planning import Job
from sommelier.data.dataset import Dataset
from sommelier.errors import SommelierError, describe
from sommelier.runs import pipeline
from sommelier.runs.launchers import Outcome
from sommelier.tracking.credentials import redact
from sommelier.tracking.store import open_store
from sommelier.tracking.stored_run import StoredRun

UNPREPARED = "Failed before training"


class Sweep:
    """The checked jobs, split into those already `done` and those `pending`."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        with user_code.importable():
            configs = {}
            for job in jobs:
                try:
                    config = build(job)
                except SommelierError as error:
                    raise SommelierError(
                        f"Nothing was run. In the job {job.name}: {error}"
                    ) from None
                configs[config.fingerprint] = config
        self.configs = list(configs.values())
        if len({config.general.tracking.uri for config in self.configs}) > 1:
            raise SommelierError("A sweep logs to one store. Give every job the same tracking.uri.")
        self.store = open_store(self.configs[0].general.tracking.uri)
        finished = self.store.finished([k for k, c in configs.items() if not c.general.rerun])
        for name in {run.experiment for run in finished.values()}:
            self.store.mark_used(name)
        self.done = [
            Outcome(config.job, replace(finished[key], reused=True))
            for key, config in configs.items()
            if key in finished
        ]
        self.pending = [config.job for key, config in configs.items() if key not in finished]

    def outcomes(self, launched: Iterable[Outcome]) -> Iterator[Outcome]:
        """Yield `done`, then the pending jobs' outcomes, and record the jobs that made no run.

        Those have no test rows to name an experiment by, so they go beside the sweep's results.
        """
        home, refused = UNPREPARED, []
        for outcome in chain(self.done, launched):
            yield outcome
            home = outcome.result.experiment if outcome.result else home
            if outcome.unrecorded:
                refused.append(outcome)
        for outcome in refused:
            config = next(each for each in self.configs if each.job == outcome.job)
            error = SommelierError(outcome.error)
            error.add_note(outcome.unrecorded)
            experiment = config.general.tracking.experiment or home
            with suppress(SommelierError), pipeline.started(self.store, experiment, config, {}):
                raise error


class _Progress(pipeline.Observer):
    """What a job had reached, in case it fails later."""

    result: StoredRun | None = None
    rows = ""
    has_run = False

    def prepared(self, dataset: Dataset) -> None:
        self.rows = dataset.summary()

    def starting(self) -> None:
        self.has_run = True

    def scored(self, result: StoredRun) -> None:
        self.result = result


def attempt(job: Job, uri: str) -> Outcome:
    """Run one job of a sweep, in this process, and turn its failure into an outcome."""
    reached = _Progress()
    try:
        with user_code.importable():
            result = pipeline.run(build(job), open_store(uri), reached)
    except Exception as error:
        unrecorded = "" if reached.has_run else redact(traceback.format_exc())
        return Outcome(job, reached.result, redact(describe(error)), reached.rows, unrecorded)
    return Outcome(job, result, None, reached.rows)
