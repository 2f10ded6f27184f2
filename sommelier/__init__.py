"""Fast, leak-free text classification experiments."""

from importlib import import_module
from pathlib import Path
from typing import Any

from sommelier.errors import SommelierError

__version__ = "0.3.0"

# MLflow unpickles a model of format 1 by itself, so its first module must be found by name.
__path__.append(str(Path(__file__).parent / "saving" / "format1" / "modules"))

# Imported on first use, so that `--help` waits for neither scikit-learn nor MLflow.
_LAZY = {
    "run": "sommelier.api",
    "sweep": "sommelier.api",
    "compare": "sommelier.api",
    "load_model": "sommelier.runs.loading",
    "TextClassifier": "sommelier.estimators",
    "TextRegressor": "sommelier.estimators",
    "KernelSVC": "sommelier.models.svm",
}
__all__ = ["SommelierError", *_LAZY]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'sommelier' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
