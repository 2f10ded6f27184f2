"""Many jobs: all checked before any starts, none run twice, and none lost to another's failure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sommelier import experiment
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.planning import Job
from sommelier.errors import SommelierError, describe
from sommelier.result import RunResult
from sommelier.tracking.credentials import redact
from sommelier.tracking.store import open_store


@dataclass(frozen=True)
class Outcome:
    job: Job
    result: RunResult | None
    """A job that was scored but could not be stored has both a result and an error."""
    error: str | None = None


Report = Callable[[Outcome], None]


class Sweep:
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
        self.store = open_store(self.configs[0].general.tracking.uri)
        finished = self.store.finished([k for k, c in configs.items() if not c.general.rerun])
        self.done = [
            Outcome(config.job, RunResult.from_store(finished[key]))
            for key, config in configs.items()
            if key in finished
        ]
        self.pending = [config.job for key, config in configs.items() if key not in finished]


class _Witness(experiment.Observer):
    result: RunResult | None = None

    def scored(self, result: RunResult) -> None:
        self.result = result


def attempt(job: Job, uri: str) -> Outcome:
    """Run one job of a sweep, in this process, and turn its failure into an outcome."""
    witness = _Witness()
    try:
        with user_code.importable():
            return Outcome(job, experiment.run(build(job), open_store(uri), witness, in_sweep=True))
    except Exception as error:
        return Outcome(job, witness.result, redact(describe(error)))
