"""Running a sweep's jobs through a Hydra launcher: joblib's processes, or Slurm.

A launcher says nothing until every job has ended, and gives up when one job dies. So each job
leaves its outcome in a shared folder, which is watched meanwhile.
"""

import pickle
import shutil
import tempfile
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sommelier.config.catalogue import Catalogue
from sommelier.config.hydra_internals import launch_context
from sommelier.config.hydra_settings import Launch
from sommelier.config.planning import Job
from sommelier.config.settings import literal
from sommelier.errors import SommelierError, suggestion
from sommelier.runs.launchers.in_turn import DIED, Setup, work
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
    """The folder in which each job, by its index, marks its start and leaves its outcome."""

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

    @contextmanager
    def watched(self, waiting: dict[int, Job], report: Report) -> Iterator[None]:
        """Report the outcomes as they come, and take their jobs out of `waiting`."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(0.2):
                self.collect(waiting, report)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
            self.collect(waiting, report)


@dataclass(frozen=True)
class Worker:
    """What the launcher sends to another process, to run the job of a given index."""

    jobs: Sequence[Job]
    uri: str
    mailbox: Mailbox
    setup: Setup

    def __call__(self, config: DictConfig) -> None:
        self.run(config.job)

    def run(self, index: int) -> None:
        self.mailbox.started(index).touch()
        self.mailbox.post(index, work(self.setup, self.jobs[index], self.uri))


class HydraLauncher:
    def __init__(self, catalogue: Catalogue, launch: Launch, setup: Setup) -> None:
        self._catalogue = catalogue
        self._chosen = launch
        self._setup = setup
        self._class = _config(catalogue, launch).hydra.launcher._target_

    def run(self, jobs: Sequence[Job], uri: str, report: Report) -> None:
        if not jobs:
            return
        sweeps = cache.folder().absolute() / "sweeps"
        sweeps.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=sweeps))  # private, as the URI may hold a password
        with progress.task(f"Running through {self._chosen.name}", len(jobs)) as advance:

            def count(outcome: Outcome) -> None:
                report(outcome)
                advance(1)

            try:
                self._run_all(Worker(jobs, uri, Mailbox(folder), self._setup), count)
            except KeyboardInterrupt:
                if "Slurm" in self._class:  # its jobs still need the folder
                    progress.note("Jobs already given to Slurm go on. Stop them with scancel.")
                    raise
                shutil.rmtree(folder, ignore_errors=True)
                raise
        shutil.rmtree(folder, ignore_errors=True)

    def _run_all(self, worker: Worker, report: Report) -> None:
        waiting = dict(enumerate(worker.jobs))
        batches = [list(waiting)]
        while batches:
            batch = batches.pop()
            with worker.mailbox.watched(waiting, report):
                errors = self._launch(worker, batch)
            left = [index for index in batch if index in waiting]
            died = [index for index in left if worker.mailbox.started(index).exists()]
            # In joblib's pool one dead worker takes the others down, so each is tried alone.
            if died and len(batch) > 1 and "Joblib" in self._class:
                rest = [index for index in left if index not in died]
                batches += [batch for batch in (rest, *([index] for index in died)) if batch]
                continue
            for index in left:
                cause = DIED if index in died else "It never started."
                if error := errors.get(index):
                    cause += " The launcher said: " + textwrap.shorten(str(error), 600)
                report(Outcome(waiting.pop(index), error=redact(cause)))

    def _launch(self, worker: Worker, batch: list[int]) -> dict[int, Exception | None]:
        """Launch these jobs, wait for them, and give the launcher's error for each."""
        folder = literal(worker.mailbox.folder.as_posix()).replace("'", r"\'")
        config = _config(self._catalogue, self._chosen, f"hydra.sweep.dir='{folder}'")
        try:
            if "submitit" in self._class:
                from sommelier.runs.launchers.submitit_jobs import submit

                settings: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
                jobs = submit(settings, worker.run, batch)
                return {index: job.exception() for index, job in zip(batch, jobs, strict=True)}
            context = launch_context(self._catalogue.loader, config)
            launcher = Plugins.instance().instantiate_launcher(context, worker, config)
            launcher.launch([[f"+job={index}"] for index in batch], initial_job_idx=0)
        except Exception as error:
            return dict.fromkeys(batch, error)
        return {}


def _config(catalogue: Catalogue, launch: Launch, *more: str) -> DictConfig:
    """Hydra's own config, with this launcher and no job settings."""
    setup_globals()
    overrides = [*QUIET, f"hydra/launcher={launch.name}", *more]
    try:
        config = catalogue.loader.load_configuration(None, overrides, RunMode.RUN)
        known = [str(name) for name in config.hydra.launcher if name != "_target_"]
        for key, value in launch.settings.items():
            if (name := key.partition(".")[0]) not in known:
                raise SommelierError(
                    f'hydra/launcher={launch.name} has no setting "{name}".'
                    f"{suggestion(name, known)} It has: {', '.join(known)}."
                )
            OmegaConf.update(config.hydra.launcher, key, value, force_add=True)
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error.__cause__ or error).split("Config search path")[0].strip()
        hint = ' The submitit launchers need the "slurm" extra.' if "submitit" in cause else ""
        raise SommelierError(f"A hydra setting is not valid.{hint}\n{cause}") from None
    return config
