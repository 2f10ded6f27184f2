"""One run, from top to bottom."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from threadpoolctl import threadpool_limits

from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.data.preparation import prepare
from sommelier.data.rows import Rows
from sommelier.runs import artifacts
from sommelier.runs.scoring import score
from sommelier.runs.training import Trainer
from sommelier.support import progress, stopwatch
from sommelier.support.cache import cached, exclusive, using
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun

UNPREPARED = "Failed before training"


class Observer:
    """Told of a run's milestones. The terminal overrides what it shows."""

    def prepared(self, dataset: Dataset) -> None:
        pass

    def scored(self, result: StoredRun) -> None:
        """Called before anything is stored, so that a failing store cannot take the scores."""


def run(config: RunConfig, store: Store, observer: Observer, in_sweep: bool = False) -> StoredRun:
    """Run the config, unless the store already has its result."""
    with exclusive(config.fingerprint), using(), stopwatch.running() as watch:
        if not config.general.rerun and (done := store.finished([config.fingerprint])):
            store.mark_used(done[config.fingerprint].experiment)
            return replace(done[config.fingerprint], reused=True)
        with stopwatch.stage("data"), _failure_recorded(config, store, in_sweep):
            dataset = _dataset(config)
            observer.prepared(dataset)
            config.model.check_rows(len(dataset.whole.train))

        experiment = config.general.tracking.experiment or artifacts.task_name(config, dataset)
        params, tags = config.params(), artifacts.tags(config, dataset)
        with store.start_run(experiment, config.job.name, params, tags) as record:
            started = store.run(record.run_id)
            with threadpool_limits(1):
                trainer = Trainer(config, dataset)
                folds = trainer.train_folds()
                final = trainer.train(dataset.whole) if len(folds) > 1 else folds[0]
                scores = score(dataset, folds)

            params |= artifacts.tuned_params(final)
            tags |= scores.tags
            metrics = scores.metrics | watch.metrics()
            result = replace(started, params=params, metrics=metrics, tags=tags, status="FINISHED")
            observer.scored(result)
            with progress.task("Saving the run"):
                artifacts.save(record, config, dataset, final, scores, metrics)
    return result


def _dataset(config: RunConfig) -> Dataset:
    source = config.recipe.source

    def compute() -> Dataset:
        with progress.task("Preparing the rows"):
            tables = cached("tables", [source.name, config.source_digest], source.read)
            return prepare(config.recipe, Rows(source, tables))

    return cached("datasets", [source.name, config.recipe_digest], compute)


@contextmanager
def _failure_recorded(config: RunConfig, store: Store, in_sweep: bool) -> Iterator[None]:
    """Keep a sweep's failure on record even where there is no task yet to file it under."""
    try:
        yield
    except Exception:
        if not in_sweep:
            raise
        experiment = config.general.tracking.experiment or UNPREPARED
        with store.start_run(experiment, config.job.name, config.params(), {}):
            raise
