"""Running a sweep's jobs through a Hydra launcher: joblib's processes, or Slurm.

A launcher says nothing until every job has ended, and gives up when one worker dies. So each job
leaves its outcome in a shared folder, which is watched meanwhile.
"""

import pickle
import shutil
import tempfile
import textwrap
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from sommelier.config.catalogue import Catalogue
from sommelier.config.overrides import literal
from sommelier.config.planning import Job
from sommelier.errors import SommelierError
from sommelier.runs.launchers.processes import DIED, Setup, work
from sommelier.runs.outcome import Outcome, Report
from sommelier.support import cache, progress
from sommelier.tracking.credentials import redact

QUIET = [
    "hydra/hydra_logging=none",
    "hydra/job_logging=none",
    "hydra.output_subdir=null",
    "hydra.job.name=sommelier",
    "hydra.job.chdir=false",
]


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    def started(self, index: int) -> Path:
        return self.folder / f"{index}.started"

    def post(self, index: int, outcome: Outcome) -> None:
        draft = self.folder / f"{index}.draft"
        draft.write_bytes(pickle.dumps(outcome))
        draft.replace(draft.with_suffix(".outcome"))

    def collect(self, waiting: dict[int, Job], report: Report) -> None:
        for path in self.folder.glob("*.outcome"):
            if job := waiting.pop(int(path.stem), None):
                report(replace(pickle.loads(path.read_bytes()), job=job))


@dataclass(frozen=True)
class Task:
    jobs: Sequence[Job]
    uri: str
    mailbox: Mailbox
    setup: Setup

    def __call__(self, config: DictConfig) -> None:
        self.mailbox.started(config.job).touch()
        self.mailbox.post(config.job, work(self.setup, self.jobs[config.job], self.uri))


class HydraLauncher:
    def __init__(self, catalogue: Catalogue, overrides: Sequence[str], setup: Setup) -> None:
        self._catalogue = catalogue
        self._overrides = overrides
        self._setup = setup
        self._name = launcher_name(catalogue, overrides)

    def run(self, jobs: Sequence[Job], uri: str, report: Report) -> None:
        if not jobs:
            return
        sweeps = cache.folder().absolute() / "sweeps"
        sweeps.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=sweeps))  # private, as the URI may hold a password
        with progress.task(f"Running through {self._name}", len(jobs)) as advance:

            def count(outcome: Outcome) -> None:
                report(outcome)
                advance(1)

            try:
                self._run_all(Task(jobs, uri, Mailbox(folder), self._setup), count)
            except KeyboardInterrupt:
                if "slurm" in self._name:  # its jobs still need the folder
                    progress.note("Jobs already given to Slurm go on. Stop them with scancel.")
                    raise
                shutil.rmtree(folder, ignore_errors=True)
                raise
        shutil.rmtree(folder, ignore_errors=True)

    def _run_all(self, task: Task, report: Report) -> None:
        waiting = dict(enumerate(task.jobs))
        batches = [list(waiting)]
        while batches:
            batch = batches.pop()
            error = self._launch(task, batch, waiting, report)
            left = [index for index in batch if index in waiting]
            suspects = [index for index in left if task.mailbox.started(index).exists()]
            if suspects and len(batch) > 1:  # one of them took the others down: try each alone
                rest = [index for index in left if index not in suspects]
                batches += [batch for batch in (rest, *([index] for index in suspects)) if batch]
                continue
            cause = redact(f"{DIED if suspects else 'It never started.'} {error}")
            for index in left:
                report(Outcome(waiting.pop(index), error=cause))

    def _launch(self, task: Task, batch: list[int], waiting: dict[int, Job], report: Report) -> str:
        """Launch a batch and report its outcomes as they come. Gives the launcher's error."""
        folder = literal(task.mailbox.folder.as_posix()).replace("'", r"\'")
        config = _config(self._catalogue, [*self._overrides, f"hydra.sweep.dir='{folder}'"])
        context = HydraContext(config_loader=self._catalogue.loader, callbacks=Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, task, config)
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(0.2):
                task.mailbox.collect(waiting, report)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            launcher.launch([[f"+job={index}"] for index in batch], initial_job_idx=0)
        except Exception as error:
            return "The launcher said: " + textwrap.shorten(str(error), 600)
        finally:
            ended.set()
            watcher.join()
            task.mailbox.collect(waiting, report)
        return ""


def launcher_name(catalogue: Catalogue, overrides: Sequence[str]) -> str:
    choices = _config(catalogue, overrides).hydra.runtime.choices
    if choices["hydra/sweeper"] != "basic":
        raise SommelierError("Other sweepers are not supported. Use tune=grid or tune=random.")
    return str(choices["hydra/launcher"])


def _config(catalogue: Catalogue, overrides: Sequence[str]) -> DictConfig:
    setup_globals()
    try:
        return catalogue.loader.load_configuration("config", [*QUIET, *overrides], RunMode.RUN)
    except HydraException as error:
        cause = str(error.__cause__ or error).split("Config search path")[0].strip()
        hint = ' The submitit launchers need the "slurm" extra.' if "submitit" in cause else ""
        raise SommelierError(f"A hydra setting is not valid.{hint}\n{cause}") from None
