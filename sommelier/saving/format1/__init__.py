"""All that knows format 1, whose configs name classes by module and whose models are pickles."""

import pickle
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

PICKLE = "data/classifier.pkl"

_RENAMED = {
    "sommelier.models.ordinal.Scale": "sommelier.models.scaling.Scale",
    "sommelier.models.svm.rows.Rows": "sommelier.models.svm.rows.ArrangedRows",
    "sommelier.models.svm.rows.SparseRows": "sommelier.models.sparse_rows.SparseRows",
}
"""Classes that its pickles name."""
_MOVED = {
    "sommelier.data.sources.auto": "sommelier.wine.sources.auto",
    "sommelier.data.sources.winemag": "sommelier.wine.sources.winemag",
    "sommelier.data.sources.Demo": "sommelier.wine.sources.Demo",
    "sommelier.data.sources.WineReviews": "sommelier.wine.sources.WineReviews",
    "sommelier.data.targets.Color": "sommelier.wine.targets.Color",
    "sommelier.data.targets.Country": "sommelier.wine.targets.Country",
    "sommelier.data.targets.Price": "sommelier.wine.targets.Price",
    "sommelier.data.targets.Score": "sommelier.wine.targets.Score",
    "sommelier.data.targets.Variety": "sommelier.wine.targets.Variety",
    "sommelier.tuning.GridSearch": "sommelier.learners.search.GridSearch",
    "sommelier.tuning.RandomSearch": "sommelier.learners.search.RandomSearch",
}


def current_name(target: str) -> str:
    """Where the class or function that a config's `_target_` names lives now."""
    return _MOVED.get(target, target)


def load_model(folder: Path) -> Any:
    from sommelier.saving.model import Model

    with (folder / PICKLE).open("rb") as file:
        return Model(**vars(pickle.load(file)))


def restore_class_names() -> None:
    """Let `pickle.load` find the classes that have been renamed since."""
    for old, new in _RENAMED.items():
        home, _, name = old.rpartition(".")
        if home not in sys.modules and not find_spec(home):
            sys.modules[home] = ModuleType(home)
        if not hasattr(module := import_module(home), name):
            setattr(module, name, resolve_name(new))
