"""A model's folder with what MLflow needs to load and serve it, even without Sommelier."""

import functools
import io
import json
import platform
import shutil
import uuid
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from sommelier.errors import SommelierError
from sommelier.prediction.model import Model
from sommelier.saving import folder as model_folder
from sommelier.saving import loader

# Python imports a name once, so models of different formats must not share one.
_LOADER = f"sommelier_loader_v{model_folder.FORMAT}"
_PACKAGE = Path(__file__).parents[1]
_NOT_FOR_PREDICTION = {"__pycache__", "cli", "comparison", "conf", "config", "experiments", "wine"}
_NOT_FOR_PREDICTION |= {"data", "evaluation", "tables", "tracking"}
_PARAMS = [
    ("precision", "double", 0.0),
    ("confidence", "boolean", False),
    ("top_k", "long", 0),
    ("explain", "boolean", False),
]


def save_model(model: Model, folder: Path, more_pins: Sequence[str] = ()) -> None:
    """Write the folder. MLflow's own writer is slow to import, and copies the user's files."""
    try:
        pins = {p.partition("==")[0]: p for p in [*more_pins, *model_folder.write(model, folder)]}
        _write_environments(folder, sorted(pins.values(), key=str.lower))
        (folder / "code").mkdir()
        (folder / "code" / loader.SOURCE).write_bytes(_zipped(_PACKAGE))
        shutil.copyfile(loader.__file__, folder / "code" / f"{_LOADER}.py")
        (folder / "MLmodel").write_text(yaml.safe_dump(_description(model)))
    except OSError as error:
        raise SommelierError(
            f"Cannot write the model in {folder.parent}: {error.strerror}. "
            "Free some space there, or choose another folder (for a run, with TMPDIR)."
        ) from error


def _description(model: Model) -> dict[str, Any]:
    """The input is left open: MLflow would drop or refuse every column that was not named."""
    output = model.task.answer_type | {"name": "predicted", "required": True}
    params = [
        {"name": name, "default": default, "shape": None, "type": kind}
        for name, kind, default in _PARAMS
    ]
    python_function = {
        "loader_module": _LOADER,
        "python_version": platform.python_version(),
        "code": "code",
        "data": model_folder.DATA,
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
    }
    return {
        "flavors": {"python_function": python_function},
        "signature": {
            "inputs": None,
            "outputs": json.dumps([output]),
            "params": json.dumps(params),
        },
        "mlflow_version": metadata.version("mlflow-skinny"),
        "run_id": model.run.get("id"),
        "model_uuid": uuid.uuid4().hex,
        "utc_time_created": str(datetime.now(UTC).replace(tzinfo=None)),
    }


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
