"""The files that a run leaves in the store, beside its model."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.errors import describe
from sommelier.evaluation.scorecard import Scored
from sommelier.evaluation.trials_plot import trials_picture
from sommelier.runs.scoring import Scores, suspect_labels
from sommelier.runs.training import Trained
from sommelier.support import progress
from sommelier.support.values import cell_text
from sommelier.tables import write_csv
from sommelier.tracking import schema


def write_run(
    folder: Path, config: RunConfig, dataset: Dataset, trained: Trained, scores: Scores
) -> None:
    task, fit = dataset.task, trained.fit
    audit = {"rules_off": dataset.rules_off, "checks": [asdict(check) for check in dataset.audit]}
    files: dict[str, pd.DataFrame | bytes | None] = {
        schema.CONFIG: config.to_yaml().encode(),
        schema.ROW_COUNTS: dataset.counts,
        schema.DROPPED_ROWS: dataset.dropped,
        schema.LEAK_AUDIT: _json(audit),
        schema.CLASSES: _json({"classes": task.classes, "ordered": task.ordered}),
        "suspect_labels.csv": suspect_labels(dataset, trained, scores),
        "trials.csv": fit.trials,
    }
    if fit.trials is not None and config.search:
        files["trials.png"] = trials_picture(fit.trials, config.search.metric_of(task).name)
    for name, make in fit.predictor.tables().items():
        try:
            if (table := make()) is not None and len(table):
                files[name] = pd.DataFrame(table)
        except Exception as error:  # a user's faulty hook must not cost a trained model
            progress.note(f"Left out {name}: {describe(error)}")
    for name, content in files.items():
        _write(folder / name, content)
    for prefix, part in scores.parts.items():
        write_scored(folder, prefix, part)


def write_scored(folder: Path, prefix: str, scored: Scored) -> None:
    scored.predictions.to_parquet(folder / (prefix + schema.PREDICTIONS), index=False)
    for name, content in scored.tables.items():
        _write(folder / (prefix + name), content)


def _write(path: Path, content: pd.DataFrame | bytes | None) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        labels = [name for name in ("true", "predicted", "label", "likelier") if name in content]
        write_csv(content.assign(**{name: content[name].map(_shown) for name in labels}), path)


def _shown(cell: object) -> object:
    """Labels as `predict` writes them, whether they are true ones or predicted."""
    return cell_text(list(cell)) if isinstance(cell, list | tuple) else cell


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1).encode()
