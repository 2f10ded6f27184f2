"""A model's folder with what MLflow needs to load and serve it, even without Sommelier."""

import functools
import io
import platform
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from sommelier.errors import SommelierError
from sommelier.saving import folder as model_folder
from sommelier.saving import loader
from sommelier.saving.model import Model
from sommelier.tasks import Classes, LabelSets, Number

# Python imports a name once, so models of different formats must not share one.
_LOADER = f"sommelier_loader_v{model_folder.FORMAT}"
_PACKAGE = Path(__file__).parents[1]
_NOT_FOR_PREDICTION = {"__pycache__", "cli", "comparison", "conf", "config", "experiments", "wine"}


def save_model(model: Model, folder: Path, more_pins: Sequence[str] = ()) -> None:
    """Writes the files directly: MLflow's own saving copies files from the working folder."""
    from mlflow import models, pyfunc

    try:
        pins = {p.partition("==")[0]: p for p in [*more_pins, *model_folder.write(model, folder)]}
        _write_environments(folder, sorted(pins.values(), key=str.lower))
        (folder / "code").mkdir()
        (folder / "code" / loader.SOURCE).write_bytes(_zipped(_PACKAGE))
        shutil.copyfile(loader.__file__, folder / "code" / f"{_LOADER}.py")
        described = models.Model(run_id=model.run.get("id"), signature=_signature(model))
        pyfunc.add_to_model(
            described,
            _LOADER,
            model_folder.DATA,
            "code",
            conda_env="conda.yaml",
            python_env="python_env.yaml",
        )
        described.save(folder / "MLmodel")
    except OSError as error:
        raise SommelierError(
            f"Cannot write the model in {folder.parent}: {error.strerror}. "
            "Free some space there, or choose another folder (for a run, with TMPDIR)."
        ) from error


def _signature(model: Model) -> Any:
    """It leaves the input open: MLflow would drop or refuse every column that it did not name."""
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
    from mlflow.types.schema import Array

    answers: dict[type, Any] = {
        Classes: "string",
        Number: "double",
        LabelSets: Array(DataType.string),
    }
    params = [
        ParamSpec("precision", "double", 0.0),
        ParamSpec("confidence", "boolean", False),
        ParamSpec("top_k", "long", 0),
        ParamSpec("explain", "boolean", False),
    ]
    outputs = Schema([ColSpec(answers[type(model.task)], "predicted")])
    return ModelSignature(outputs=outputs, params=ParamSchema(params))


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
