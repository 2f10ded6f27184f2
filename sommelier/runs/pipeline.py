"""One run, from top to bottom."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sommelier import __version__
from sommelier.comparison.ui_leaderboard import publish
from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.data.preparation import prepare
from sommelier.data.rows import Rows
from sommelier.prediction.model import Model
from sommelier.prediction.predictors import SelfTrained
from sommelier.runs.artifacts import write_run
from sommelier.runs.costs import cost_metrics
from sommelier.runs.scoring import Scores, score
from sommelier.runs.training import Trained, learner_for, train
from sommelier.saving.mlflow_model import save_model
from sommelier.support import cache, progress, stopwatch
from sommelier.support.digests import digest, library_versions
from sommelier.support.parallel import single_threaded_blas
from sommelier.tables.files import readable_name
from sommelier.tracking import schema
from sommelier.tracking.run_writer import RunWriter
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun


class Observer:
    """Told of a run's milestones. The terminal overrides what it shows."""

    def prepared(self, dataset: Dataset) -> None:
        pass

    def starting(self) -> None:
        """Called just before the run is created in the store."""

    def scored(self, result: StoredRun) -> None:
        """Called before anything is stored, so that a failing store cannot take the scores."""


def run(config: RunConfig, store: Store | Future[Store], observer: Observer) -> StoredRun:
    """Run the config, unless the store has its result. The store may still be opening."""
    if config.job.original_data not in ("", config.data_digest):
        progress.note("The data differs from the original run's, so the scores may differ too.")
    with cache.exclusive(config.fingerprint), cache.using(), stopwatch.running() as watch:
        with stopwatch.stage("data"):
            dataset = load_dataset(config)
        with watch.paused():
            store = store.result() if isinstance(store, Future) else store
        if not config.general.rerun and (done := store.finished([config.fingerprint])):
            store.mark_used(done[config.fingerprint].experiment)
            return replace(done[config.fingerprint], reused=True)
        observer.prepared(dataset)
        learner = learner_for(config, dataset)

        source = config.recipe.source
        experiment = config.general.tracking.experiment or _task_name(config, dataset, store)
        observer.starting()
        with started(store, experiment, config, _tags(config, dataset)) as writer:
            with single_threaded_blas():
                trained = train(learner, dataset, config)
                scores = score(dataset, trained)
            config.model.files.check()

            chosen = trained.fit.chosen
            writer.log_params({f"tuned.{k}": schema.param_text(v) for k, v in chosen.items()})
            writer.log_metrics(scores.metrics | watch.metrics())
            summary = {schema.SEARCH_TAG: trained.fit.summary} if trained.fit.summary else {}
            writer.log_tags(scores.tags | summary)
            writer.log_curves(trained.fit.predictor.curves())
            writer.log_dataset(
                source.name, config.data_digest, str(source.files.get("data", source.name))
            )
            result = replace(writer.stored(), status="FINISHED")
            observer.scored(result)
            with progress.task("Saving the run"), tempfile.TemporaryDirectory() as scratch:
                if learner.has_model:
                    model = _model(config, dataset, trained, scores, result.run_id)
                    save_model(model, folder := Path(scratch, "model"))
                    writer.log_model(folder)
                    writer.log_metrics(cost_metrics(model, dataset, folder))
                (files := Path(scratch, "files")).mkdir()
                write_run(files, config, dataset, trained, scores)
                writer.log_artifacts(files)
    return replace(writer.stored(), status="FINISHED")


def fit_all_rows(config: RunConfig) -> Model:
    """A model with no run in a store: calibrated as a run's is, then refitted on every row."""
    with cache.using(), stopwatch.running(), single_threaded_blas():
        dataset = load_dataset(config)
        if dataset.is_one_file:
            dataset = replace(dataset, whole=replace(dataset.whole, train=dataset.labelled))
        trained = train(learner_for(config, dataset), dataset, config)
        model = _model(config, dataset, trained, score(dataset, trained), None)
    return replace(model, run=model.run | {"refit": len(dataset.whole.train)})


def load_dataset(config: RunConfig) -> Dataset:
    source = config.recipe.source

    def read() -> Rows:
        tables = source.read()
        config.data_files.check()
        return Rows(source, tables)

    def compute() -> Dataset:
        with progress.task("Preparing the rows"):
            return prepare(config.recipe, read())

    return cache.cached("datasets", [source.name, config.recipe_digest], compute)


def _model(
    config: RunConfig, dataset: Dataset, trained: Trained, scores: Scores, run_id: str | None
) -> Model:
    target = {key: v for key, v in config.job.settings["target"].items() if key != "_target_"}
    kinds = {"f": "number", "M": "local date"}
    return Model(
        mask=dataset.mask,
        predictor=trained.fit.predictor,
        layout=dataset.layout,
        columns={
            name: kinds.get(dtype.kind, "text") for name, dtype in dataset.columns.dtypes.items()
        },
        reads_text=trained.fit.predictor.reads_text,
        calibration=scores.confidence.calibration,
        precision_curve=scores.confidence.curve,
        seen=dataset.seen_in(dataset.whole, isinstance(trained.fit.predictor, SelfTrained)),
        run={
            "id": run_id,
            "name": config.job.name,
            "metrics": scores.metrics,
            "target": {"option": config.job.choice("target"), "settings": target},
            "label_columns": [column]
            if (column := target.get("column")) is not None
            else dataset.layout["label_columns"],
            "group_column": config.recipe.source.group,
            "data": config.data_digest,
            "refit": False,
            "calibrated_on_test": scores.confidence.on_test,
        },
    )


def _task_key(dataset: Dataset) -> str:
    return digest([dataset.test_digest, dataset.rules_off])


def _task_name(config: RunConfig, dataset: Dataset, store: Store) -> str:
    """The experiment for runs with these test rows, labels and rule switches, old or new."""
    source, target = config.recipe.source, config.choices["target"]
    subject = source.category if target in ("column", "number") else target
    if not len(dataset.folds[0].test):
        return f"{source.name}, {subject}, no test rows"
    code = f"({_task_key(dataset)[:8]})"
    if taken := [each.name for each in store.client.experiments() if each.name.endswith(code)]:
        return min(taken)
    name, split = source.name, config.recipe.split.summary
    if "test" in source.files:
        name, split = readable_name(source.files["test"].name), "fixed test set"
    return f"{name}, {subject}, {split}{', RULES OFF' * bool(dataset.rules_off)} {code}"


def _tags(config: RunConfig, dataset: Dataset) -> dict[str, str]:
    known = {
        schema.FINGERPRINT_TAG: config.fingerprint,
        schema.KIND_TAG: dataset.task.name,
        schema.TASK_TAG: _task_key(dataset),
        schema.VALIDATION_TAG: dataset.validation_digest,
        schema.DATA_TAG: config.recipe.source.name,
        schema.DATA_HASH_TAG: config.data_digest,
        schema.RULES_OFF_TAG: ",".join(dataset.rules_off),
        schema.NOTE_TAG: config.general.note,
        "sommelier.preset": config.job.preset,
        "version.sommelier": __version__,
        **{f"version.{name}": version for name, version in library_versions().items()},
    }
    return {key: value for key, value in known.items() if value}


@contextmanager
def started(
    store: Store, experiment: str, config: RunConfig, tags: dict[str, str]
) -> Iterator[RunWriter]:
    """A run in the store. However it ends, the leaderboard in MLflow's table is then updated."""
    try:
        with store.start_run(experiment, config.job.name, config.params(), tags) as writer:
            yield writer
    finally:
        publish(store, experiment)
