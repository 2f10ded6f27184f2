"""The files that a run leaves in the store, beside its model."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.errors import describe
from sommelier.evaluation import pictures
from sommelier.evaluation.scorecard import Scored
from sommelier.runs.scoring import Scores, suspect_labels
from sommelier.runs.training import Trained
from sommelier.support import progress
from sommelier.support.values import cell_text
from sommelier.tables import write_csv
from sommelier.tasks.outcomes import Outcomes
from sommelier.tracking import schema

_MAIN = ["text", "f1", "score", "mean"]


def write_run(
    folder: Path, config: RunConfig, dataset: Dataset, trained: Trained, scores: Scores
) -> None:
    task, fit = dataset.task, trained.fit
    audit = {"rules_off": dataset.rules_off, "checks": [asdict(check) for check in dataset.audit]}
    files: dict[str, pd.DataFrame | bytes | None] = {
        schema.CONFIG: config.to_yaml().encode(),
        schema.ROW_COUNTS: dataset.counts,
        schema.DROPPED_ROWS: dataset.dropped,
        schema.LEAK_AUDIT: json.dumps(audit, indent=1).encode(),
        schema.CLASSES: json.dumps({"classes": task.classes, "ordered": task.ordered}).encode(),
        "suspect_labels.csv": suspect_labels(dataset, trained, scores),
        "trials.csv": fit.trials,
    }
    for name, content in files.items():
        _write(folder / name, content)
    for name, make in fit.predictor.tables().items():
        _write_if_made(folder / name, make)
    if fit.trials is not None and config.search:
        metric = config.search.metric_of(task)
        _write_if_made(folder / "trials.png", pictures.trials_picture, fit.trials, metric)
    for prefix, part in scores.parts.items():
        write_scored(folder, prefix, part, f"{config.job.name} on {config.recipe.source.name}")


def write_scored(folder: Path, prefix: str, scored: Scored, title: str = "") -> None:
    task, rows = scored.task, scored.predictions
    rows.to_parquet(folder / (prefix + schema.PREDICTIONS), index=False)
    for name, content in scored.tables.items():
        _write(folder / (prefix + name), content)
    if task.exclusive:
        path, outcomes = folder / f"{prefix}confusion_matrix.png", Outcomes.of(rows, task.classes)
        _write_if_made(
            path, pictures.confusion_picture, outcomes.confusion, outcomes.classes, title
        )
    elif not task.has_classes:
        path = folder / f"{prefix}predicted_against_true.png"
        _write_if_made(path, pictures.scatter_picture, rows, title)


def _write_if_made(path: Path, make: Callable, *arguments: object) -> None:
    """A picture or a model's own table. One that fails must not cost a trained model."""
    try:
        if (made := make(*arguments)) is not None and len(made):
            _write(path, made if isinstance(made, bytes) else pd.DataFrame(made))
    except Exception as error:
        progress.note(f"Left out {path.name}: {describe(error)}")


def _write(path: Path, content: pd.DataFrame | bytes | None) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        # MLflow's preview shows three columns or so, and the main one must be among them.
        order = dict.fromkeys([*content.columns[:1], *content.filter(_MAIN), *content])
        table = content[list(order)]
        labels = [name for name in ("true", "predicted", "label", "likelier") if name in content]
        write_csv(table.assign(**{name: table[name].map(_shown) for name in labels}), path)


def _shown(cell: object) -> object:
    """Labels as `predict` writes them, whether they are true ones or predicted."""
    return cell_text(list(cell)) if isinstance(cell, list | tuple) else cell
