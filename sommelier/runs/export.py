"""A run's model as a folder of its own, trained again on all rows if asked."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from hydra.core.override_parser.types import Quote, QuotedString

from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from sommelier.errors import SommelierError, first_few
from sommelier.runs.pipeline import load_dataset
from sommelier.runs.training import examples_of
from sommelier.saving import folder as model_folder
from sommelier.saving.mlflow_model import save_model
from sommelier.saving.model import Model
from sommelier.support import cache, progress
from sommelier.support.parallel import single_threaded_blas
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

README = "README.md"
_EXPORTED = {README, schema.CONFIG, "MLmodel", "code", "data"}
_ENVIRONMENTS = {"conda.yaml", "python_env.yaml", "requirements.txt"}


def check_folder(folder: Path) -> None:
    """Only an empty folder, or an earlier export with nothing added, may be replaced."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    manifest = folder / model_folder.DATA / model_folder.MANIFEST
    is_export = names == _EXPORTED | _ENVIRONMENTS and manifest.is_file()
    if folder.is_file() or folder.resolve() == Path.cwd() or (names and not is_export):
        raise SommelierError(f"{folder} is in use for something else. Name a new folder.")


def refitted(run: StoredRun) -> Model:
    """The run's model with the same choices and calibration, learnt from all labelled rows."""
    preset = QuotedString(str(run.file(schema.CONFIG)), Quote.single).with_quotes()
    limits = [key for key in ("split.train_rows", "split.per_class") if key in run.params]
    overrides = [f"experiments={preset}", *(f"{key}=null" for key in limits)]
    moved = _moved_data(run)
    with user_code.importable(), cache.using():
        try:
            (job,) = plan(overrides + moved, Catalogue(), multirun=False)
            config = build(job)
        except SommelierError as error:
            raise SommelierError(f"--refit needs the run's data and options. {error}") from None
        if config.data_digest != run.tags.get(schema.DATA_HASH_TAG):
            if moved:
                raise SommelierError(
                    f"The run's data is gone, and {' '.join(moved)} is not what it was. "
                    "Put the data back, or make a new run."
                )
            progress.note("The data changed after this run. Training on it as it is now.")
        dataset, model = load_dataset(config), run.model
        if type(dataset.task) is not type(model.task):
            raise SommelierError("The data now poses another kind of task. Make a new run of it.")
        whole = dataset.whole
        rows = np.sort(np.concatenate([whole.train, whole.validation, whole.test]))
        inputs, truth = examples_of(dataset)
        inputs.digest = None  # a saved step has no digest, so its features must not be cached
        with single_threaded_blas():
            predictor = model.predictor.refitted(inputs.take(rows), truth.take(rows))
    learnt = truth.task.learnt_from(truth.y[rows]).classes
    if lacking := [name for name in learnt if name not in predictor.task.classes]:
        progress.note(
            f"The run set no threshold for {first_few(lacking)}, so the model never gives them. "
            "For those, make a run with split=cv."
        )
    about = model.run | {"refit": len(rows), "data": config.data_digest}
    seen = model.seen and dataset.seen(rows)
    return replace(model, mask=dataset.mask, predictor=predictor, seen=seen, run=about)


def write(model: Model, run: StoredRun, folder: Path) -> None:
    """The folder appears whole, or stays as it was."""
    folder = folder.resolve()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sommelier-", dir=folder.parent) as scratch:
            draft, stored = Path(scratch, "new"), run.file("model")
            save_model(model, draft, _own_requirements(stored))
            shutil.copyfile(run.file(schema.CONFIG), draft / schema.CONFIG)
            (draft / README).write_text(provenance(model, run) + "\n", encoding="utf-8")
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            draft.rename(folder)
    except OSError as error:
        raise SommelierError(
            f"Cannot write {folder}: {error.strerror}. Name a folder that you can write to."
        ) from error


def _moved_data(run: StoredRun) -> list[str]:
    """Settings for the data files that have moved with the project, into the working folder."""
    settings = []
    for key in ("data.path", "data.validation_path", "data.test_path"):
        if (path := Path(run.params.get(key, ""))).is_absolute() and not path.exists():
            tails = (path.relative_to(folder) for folder in reversed(path.parents))
            settings += [f"{key}={tail}" for tail in tails if tail.exists()][:1]
    return settings


def _own_requirements(stored: Path) -> list[str]:
    """What a user's components import cannot be found out again from their pickles."""
    has_pickles = any((stored / model_folder.DATA).glob("*.pkl"))
    return (stored / "requirements.txt").read_text().split() if has_pickles else []


def provenance(model: Model, run: StoredRun) -> str:
    ranking = run.kind.ranking
    score = f"{ranking.title} {run.metrics[run.part + ranking.name]:.3f}"
    part = "validation" if run.part else "test"
    said = f"The model of run {run.run_id}, with {score} on its {part} rows."
    if rows := model.run.get("refit"):
        said += (
            f"\nIt was trained again on all {rows:,} labelled rows. Its scores and calibration are "
            "the original run's: no rows were left to measure it on."
        )
    return said
