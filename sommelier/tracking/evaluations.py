"""Recording the scores of a run's model on other data."""

from collections.abc import Mapping
from pathlib import Path

from sommelier.tracking import description, names, schema
from sommelier.tracking.connection import TRANSFER, connect
from sommelier.tracking.records import DatasetRecord
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun


def log_evaluation(
    store: Store,
    run: StoredRun,
    metrics: Mapping[str, float],
    dataset: DatasetRecord,
    files: Path | None = None,
) -> str:
    """Returns the id of a child run. It lacks the format tag, so nothing ranks it."""
    home, model = store.experiment(run.experiment), store.client.model(run.run_id)
    tags = {"mlflow.parentRunId": run.run_id, schema.EVALUATED_TAG: run.run_id}
    tags[schema.NOTE_TAG] = description.of_evaluation(run, metrics)
    name = names.fit(f"{dataset.name}: {run.name}", names.NAME_LIMIT)
    points = [(names.key(schema.EVALUATION_PREFIX + k), 0, v) for k, v in metrics.items()]
    client = connect(store.address, TRANSFER)
    child, status = client.create_run(home, name, tags), "FAILED"
    try:
        client.log(child.id, {k: v for k, v in run.params.items() if k in ("features", "model")})
        client.log_metrics(child.id, points, dataset, model.id if model else None)
        if model:
            client.log_model_input(child.id, model.id)
        if files:
            client.upload(files, child.artifact_uri)
        status = "FINISHED"
    finally:
        client.end_run(child.id, status)
    return child.id
