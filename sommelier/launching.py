"""Running a sweep's jobs through a Hydra launcher: joblib's processes, or Slurm.

A launcher says nothing until every job has ended, and gives up when one worker dies. So each job
leaves its outcome in a shared folder, which is watched meanwhile.
"""

import pickle
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from sommelier import cache
from sommelier.config.catalogue import Catalogue
from sommelier.config.overrides import literal
from sommelier.config.planning import Job
from sommelier.errors import SommelierError
from sommelier.sweeping import Outcome, Report, attempt
from sommelier.tracking.credentials import redact

QUIET = ["hydra/hydra_logging=none", "hydra/job_logging=none", "hydra.output_subdir=null"]

WorkerSetup = Callable[[], AbstractContextManager[object]]


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    def started(self, index: int) -> Path:
        return self.folder / f"{index}.started"

    def post(self, index: int, outcome: Outcome) -> None:
        draft = self.folder / f"{index}.draft"
        draft.write_bytes(pickle.dumps((outcome.result, outcome.error)))
        draft.replace(draft.with_suffix(".outcome"))

    def collect(self, waiting: dict[int, Job], report: Report) -> None:
        for path in self.folder.glob("*.outcome"):
            if job := waiting.pop(int(path.stem), None):
                report(Outcome(job, *pickle.loads(path.read_bytes())))


@dataclass(frozen=True)
class Task:
    jobs: Sequence[Job]
    uri: str
    mailbox: Mailbox
    setup: WorkerSetup

    def __call__(self, config: DictConfig) -> None:
        self.mailbox.started(config.job).touch()
        with self.setup():
            self.mailbox.post(config.job, attempt(self.jobs[config.job], self.uri))


class Launcher:
    def __init__(self, catalogue: Catalogue, overrides: Sequence[str], setup: WorkerSetup) -> None:
        self._catalogue = catalogue
        self._overrides = [*QUIET, "hydra.job.name=sommelier", "hydra.job.chdir=false", *overrides]
        self._setup = setup
        self.name = self._config([]).hydra.runtime.choices["hydra/launcher"]

    def run(self, jobs: Sequence[Job], uri: str, report: Report) -> None:
        sweeps = cache.folder().absolute() / "sweeps"
        sweeps.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=sweeps))  # private, as the URI may hold a password
        task = Task(jobs, uri, Mailbox(folder), self._setup)
        waiting = dict(enumerate(jobs))
        batches = [list(waiting)]
        while batches:
            batch = batches.pop()
            error = self._launch(task, batch, waiting, report)
            left = [index for index in batch if index in waiting]
            suspects = [index for index in left if task.mailbox.started(index).exists()]
            if left and (len(batch) == 1 or not suspects):
                cause = f"Its process died or never started (out of memory or time?). {error}"
                for index in left:
                    report(Outcome(waiting.pop(index), None, redact(cause)))
            elif left:  # one of the suspects took the others down: give each a turn alone
                rest = [index for index in left if index not in suspects]
                batches += [batch for batch in (rest, *([i] for i in suspects)) if batch]
        shutil.rmtree(folder, ignore_errors=True)

    def _launch(self, task: Task, batch: list[int], waiting: dict[int, Job], report: Report) -> str:
        """Launch a batch and report its outcomes as they come. Gives the launcher's error."""
        folder = literal(task.mailbox.folder.as_posix()).replace("'", r"\'")
        config = self._config([f"hydra.sweep.dir='{folder}'"])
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
            return f"The launcher said: {str(error).strip()[:500]}"
        except KeyboardInterrupt:
            _stop_children()
            raise
        finally:
            ended.set()
            watcher.join()
            task.mailbox.collect(waiting, report)
        return ""

    def _config(self, extra: list[str]) -> DictConfig:
        setup_globals()
        try:
            overrides = [*self._overrides, *extra]
            return self._catalogue.loader.load_configuration("config", overrides, RunMode.RUN)
        except HydraException as error:
            cause = str(error.__cause__ or error).split("Config search path")[0].strip()
            hint = ' The submitit launchers need the "slurm" extra.' if "submitit" in cause else ""
            raise SommelierError(f"A hydra setting is not valid.{hint}\n{cause}") from None


def _stop_children() -> None:
    children = psutil.Process().children(recursive=True)
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    psutil.wait_procs(children, timeout=2)
