"""What a run leaves in the store."""

import json
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sommelier import __version__
from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.data.tables import write_csv
from sommelier.errors import describe
from sommelier.evaluation import insight
from sommelier.evaluation.confusion_plot import confusion_picture
from sommelier.evaluation.trials_plot import trials_picture
from sommelier.runs.scoring import Scores
from sommelier.runs.training import Trained
from sommelier.saving.mlflow_model import MODEL, save_model
from sommelier.support import progress
from sommelier.support.digests import digest, library_versions
from sommelier.tracking import schema
from sommelier.tracking.run_writer import RunWriter


def task_key(config: RunConfig, dataset: Dataset) -> str:
    return digest([dataset.test_digest, config.recipe.rules.off])


def task_name(config: RunConfig, dataset: Dataset) -> str:
    """The experiment for runs with these test rows, labels and rule switches."""
    recipe, choices = config.recipe, config.choices
    target = recipe.source.category if choices["target"] == "column" else choices["target"]
    split = "fixed test set" if "test" in recipe.source.files else recipe.split.summary
    parts = [recipe.source.name, str(target), split]
    if recipe.rules.off:
        parts.append("RULES OFF")
    return f"{', '.join(parts)} ({task_key(config, dataset)[:8]})"


def tags(config: RunConfig, dataset: Dataset) -> dict[str, str]:
    known = {
        schema.FINGERPRINT_TAG: config.fingerprint,
        schema.TASK_TAG: task_key(config, dataset),
        schema.VALIDATION_TAG: dataset.validation_digest,
        schema.DATA_TAG: config.recipe.source.name,
        schema.DATA_HASH_TAG: config.data_digest,
        schema.RULES_OFF_TAG: ",".join(config.recipe.rules.off),
        "sommelier.preset": config.job.preset,
        "mlflow.note.content": config.general.note,
        "version.sommelier": __version__,
        **{f"version.{name}": version for name, version in library_versions().items()},
    }
    return {key: value for key, value in known.items() if value}


def tuned_params(final: Trained) -> dict[str, str]:
    chosen = final.tuned.chosen if final.tuned else {}
    return {f"tuned.{name}": schema.param_text(value) for name, value in chosen.items()}


def save(
    record: RunWriter,
    config: RunConfig,
    dataset: Dataset,
    final: Trained,
    scores: Scores,
    metrics: dict[str, float],
) -> None:
    source = config.recipe.source
    record.log_metrics(metrics)
    record.log_params(tuned_params(final))
    record.log_tags(scores.tags)
    record.log_dataset(source.name, config.data_digest, str(source.files.get("data", source.name)))
    with tempfile.TemporaryDirectory(prefix="sommelier-") as name:
        folder = Path(name)
        (folder / schema.CONFIG).write_text(config.to_yaml(), encoding="utf-8")
        _write_rows(folder, config, dataset)
        _write_scores(folder, config, dataset, scores)
        _write_insight(folder, config, final)
        record.log_artifacts(folder)
        save_model(final.classifier, folder / MODEL, record.run_id)
        record.log_model(folder / MODEL)


def _write_rows(folder: Path, config: RunConfig, dataset: Dataset) -> None:
    write_csv(dataset.counts, folder / schema.ROW_COUNTS)
    write_csv(dataset.dropped, folder / schema.DROPPED_ROWS)
    audit = {"rules_off": config.recipe.rules.off, "checks": [asdict(c) for c in dataset.audit]}
    classes = {"classes": dataset.classes, "ordered": dataset.ordered}
    for name, content in ((schema.LEAK_AUDIT, audit), (schema.CLASSES, classes)):
        (folder / name).write_text(json.dumps(content, indent=1), encoding="utf-8")


def _write_scores(folder: Path, config: RunConfig, dataset: Dataset, scores: Scores) -> None:
    title = f"{config.job.name} on {config.recipe.source.name}"
    for prefix, part in scores.parts.items():
        part.predictions.to_parquet(folder / (prefix + schema.PREDICTIONS), index=False)
        write_csv(part.evaluation.per_class, folder / (prefix + schema.PER_CLASS))
        write_csv(insight.confident_mistakes(part.predictions), folder / f"{prefix}mistakes.csv")
        picture = confusion_picture(part.evaluation.confusion, dataset.classes, title)
        (folder / (prefix + schema.CONFUSION)).write_bytes(picture)


def _write_insight(folder: Path, config: RunConfig, final: Trained) -> None:
    classifier = final.classifier
    makers = {
        f"{name}_words.csv": extractor.describe
        for name, extractor in classifier.extractors.items()
        if hasattr(extractor, "describe")
    }
    if all(hasattr(each, "get_feature_names_out") for each in classifier.extractors.values()):
        makers["telling_words.csv"] = partial(
            insight.telling_words, classifier.model, classifier.feature_names
        )
    for name, make in makers.items():
        try:
            if (table := make()) is not None and len(table):
                write_csv(table, folder / name)
        except OSError:
            raise
        except Exception as error:  # a user's faulty hook must not cost a trained model
            progress.note(f"Left out {name}: {describe(error)}")
    if final.tuned and config.search:
        write_csv(final.tuned.trials, folder / "trials.csv")
        picture = trials_picture(final.tuned.trials, config.search.metric)
        (folder / "trials.png").write_bytes(picture)
