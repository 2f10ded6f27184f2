"""A run's model as a folder of its own, trained again on all rows if asked."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from sommelier.comparison.run_data import find_data
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from sommelier.config.settings import literal
from sommelier.data.strata import Fold
from sommelier.errors import SommelierError, first_few
from sommelier.learners import refit
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.model import Model
from sommelier.prediction.predictors import SelfTrained
from sommelier.runs.pipeline import load_dataset
from sommelier.runs.training import examples_of
from sommelier.saving import folder as model_folder
from sommelier.saving.mlflow_model import save_model
from sommelier.support import cache, progress
from sommelier.support.parallel import single_threaded_blas
from sommelier.tracking import schema
from sommelier.tracking.artifacts import checksums
from sommelier.tracking.store import Store
from sommelier.tracking.stored_run import StoredRun


def check_folder(folder: Path) -> None:
    """Only an empty folder, or an earlier export with nothing added or edited, may be replaced."""
    if folder.resolve() == Path.cwd():
        raise SommelierError(f"{folder} is in use as the working folder. Name a new folder.")
    if not folder.is_file() and not any(folder.glob("*")):
        return
    try:
        (folder / model_folder.DATA / model_folder.MANIFEST).stat()
        exported = dict(json.loads((folder / schema.CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise SommelierError(f"{folder} is in use for something else. Name a new folder.") from None
    changed = [
        name
        for name, marks in checksums(folder).items()
        if marks != exported.get(name) and name != schema.CHECKSUMS and "__pycache__" not in name
    ]
    if changed:
        raise SommelierError(
            f"{folder} is in use: a new export would replace what was added or edited there "
            f"({first_few(changed)}). Move that away, or name a new folder."
        )


def refitted(model: Model, run: StoredRun, store: Store) -> Model:
    """The run's model with the same choices and calibration, learnt from all labelled rows."""
    paths = find_data(run.params, store.address.file) | {"experiments": run.file(schema.CONFIG)}
    overrides = [f"{key}={_quoted(path)}" for key, path in paths.items()]
    overrides += [f"{k}=null" for k in ("split.train_rows", "split.per_class") if k in run.params]
    with user_code.importable(), cache.using():
        try:
            (job,) = plan(overrides, Catalogue(), multirun=False)
            config = build(job)
        except SommelierError as error:
            raise SommelierError(f"--refit needs the run's data and options. {error}") from None
        if config.data_digest != run.tags.get(schema.DATA_HASH_TAG):
            raise SommelierError(
                f"The data changed after this run ({config.recipe.source.origin}), so its scores "
                "and calibration would not be the new model's. Run it again on the data as it is "
                "now and export that run, or leave out --refit."
            )
        dataset = load_dataset(config)
        if type(dataset.task) is not type(model.task):
            raise SommelierError("The data now poses another kind of task. Make a new run of it.")
        rows = dataset.labelled
        inputs, targets = examples_of(dataset)
        inputs.digest = None  # a saved step has no digest, so its features must not be cached
        targets = targets.take(rows)
        whole = Fold(rows, rows[:0], rows[:0])
        if self_trained := isinstance(model.predictor, SelfTrained):
            others = dataset.unlabelled_texts(whole)
            targets = replace(targets, unlabelled=Inputs(others.tolist()))
        with single_threaded_blas():
            predictor = refit.refitted(model.predictor, inputs.take(rows), targets)
    learnt = targets.task.learnt_from(targets.y).classes
    if lacking := [name for name in learnt if name not in predictor.task.classes]:
        progress.note(
            f"The run set no threshold for {first_few(lacking)}, so the model never gives them. "
            "For those, make a run with split=cv."
        )
    about = model.run | {"refit": len(rows), "data": config.data_digest}
    seen = model.seen and dataset.seen_in(whole, self_trained)
    return replace(model, mask=dataset.mask, predictor=predictor, seen=seen, run=about)


def write(model: Model, folder: Path, run: StoredRun | None = None) -> None:
    """The folder appears whole, or stays as it was."""
    folder = folder.resolve()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sommelier-", dir=folder.parent) as scratch:
            draft = Path(scratch, "new")
            save_model(model, draft, _own_requirements(run.file("model")) if run else [])
            if run:
                shutil.copyfile(run.file(schema.CONFIG), draft / schema.CONFIG)
                (draft / "README.md").write_text(provenance(model, run) + "\n", encoding="utf-8")
            (draft / schema.CHECKSUMS).write_text(json.dumps(checksums(draft)))
            check_folder(folder)  # again, since training may have taken long
            old = folder.rename(Path(scratch, "old")) if folder.exists() else None
            try:
                draft.rename(folder)
            finally:
                if old and not folder.exists():
                    old.rename(folder)
    except OSError as error:
        raise SommelierError(
            f"Cannot write {folder}: {error.strerror}. Name a folder that you can write to."
        ) from error


def _own_requirements(stored: Path) -> list[str]:
    """What a user's components import cannot be found out again from their pickles."""
    has_pickles = any((stored / model_folder.DATA).glob("*.pkl"))
    return (stored / "requirements.txt").read_text().split() if has_pickles else []


def _quoted(path: Path) -> str:
    return QuotedString(literal(str(path)), Quote.single).with_quotes()


def provenance(model: Model, run: StoredRun) -> str:
    """For the screen and the export's README: whose model it is, and what its scores mean."""
    ranking, part = run.kind.ranking, schema.PART_NAMES[run.part]
    score = run.metrics.get(run.part + ranking.name)
    scored = "no score" if score is None else f"{ranking.title} {score:.3f} on its {part} rows"
    said = f"The model of run {run.run_id}, with {scored}."
    if rows := model.run.get("refit"):
        said += (
            f"\nIt was trained again on all {rows:,} labelled rows. Its scores and calibration are "
            "the original run's: no rows were left to measure it on."
        )
    return "\n".join([said, *model.cautions])
