"""A classifier as an MLflow model: raw text in, label out."""

import functools
import io
import pickle
import platform
import shutil
import zipfile
from pathlib import Path
from typing import Any

import yaml

from sommelier.errors import SommelierError
from sommelier.tracking.schema import FORMAT_VERSION
from sommelier.tracking.stored_run import StoredRun

MODEL = "model"
# Python imports a name once, so models of different formats must not share one.
_LOADER = f"sommelier_loader_v{FORMAT_VERSION}"
_NOT_FOR_PREDICTION = {"__pycache__", "cli", "conf", "experiments"}


def save_model(classifier: object, folder: Path, run_id: str) -> None:
    """Write the files directly: MLflow's own saving copies files from the working folder."""
    from mlflow import pyfunc
    from mlflow.models import Model

    from sommelier.saving import loader
    from sommelier.saving.requirements import PACKAGE, RecordingPickler, pinned_requirements

    (folder / "data").mkdir(parents=True)
    (folder / "code").mkdir()
    with (folder / "data" / loader.PICKLE).open("wb") as file:
        pickler = RecordingPickler(file)
        try:
            pickler.dump(classifier)
        except (pickle.PicklingError, TypeError) as error:
            raise SommelierError(
                f"The model cannot be saved: {error}. "
                "Keep open files, locks and generators out of your components' attributes."
            ) from error
    (folder / "data" / loader.SOURCE).write_bytes(_zipped(PACKAGE))
    shutil.copyfile(loader.__file__, folder / "code" / f"{_LOADER}.py")
    _write_environments(folder, pinned_requirements(pickler.modules))

    # No signature: one would tie the input to a column name and a type.
    model = Model(artifact_path=MODEL, run_id=run_id)
    pyfunc.add_to_model(
        model, _LOADER, "data", "code", conda_env="conda.yaml", python_env="python_env.yaml"
    )
    model.save(folder / "MLmodel")


def load_classifier(run: StoredRun) -> Any:
    from sommelier.saving.loader import PICKLE

    try:
        path = run.artifact(f"{MODEL}/data/{PICKLE}")
    except FileNotFoundError as error:
        cure = (
            f"{error} Keep the mlruns folder with its database, or repeat the run with rerun=true."
            if run.status == "FINISHED"
            else f"It is {run.status}; choose a finished run."
        )
        raise SommelierError(f"Run {run.run_id} has no saved model. {cure}") from None
    try:
        with path.open("rb") as file:
            return pickle.load(file)
    except (ImportError, AttributeError, EOFError, pickle.UnpicklingError) as error:
        raise SommelierError(
            f"The model of run {run.run_id} does not load here: {error}. Install the versions in "
            f"its {MODEL}/requirements.txt, or repeat the run with rerun=true."
        ) from error


@functools.cache
def _zipped(package: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(package.rglob("*")):
            name = file.relative_to(package.parent)
            if file.is_file() and _NOT_FOR_PREDICTION.isdisjoint(name.parts):
                archive.write(file, name)
    return content.getvalue()


def _write_environments(folder: Path, requirements: list[str]) -> None:
    python = platform.python_version()
    virtualenv = {
        "python": python,
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    conda = {
        "name": "sommelier-model",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": requirements}],
    }
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in requirements))
    (folder / "python_env.yaml").write_text(yaml.safe_dump(virtualenv))
    (folder / "conda.yaml").write_text(yaml.safe_dump(conda))
