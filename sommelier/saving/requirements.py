"""The distributions that a pickle needs, found without loading it in another process."""

import sys
from collections.abc import Iterable
from functools import cache
from types import ModuleType
from typing import IO, Any

import cloudpickle

from sommelier.support.imports import follow_imports, versions

_LOADER_NEEDS = {"cloudpickle", "mlflow", "numpy", "pandas"}
# Embeddings imports the first only for a model with no ONNX export, whose state then names it.
_NEED_TORCH = ("sommelier.encoders.torch_encoder", "sommelier.models.transformer")


class RecordingPickler(cloudpickle.Pickler):
    """Notes the module of every class and function that it pickles."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(module := getattr(value, "__module__", None), str):
            self.modules.add(module)
        return super().reducer_override(value)


def pinned_requirements(modules: Iterable[str]) -> list[str]:
    """Pins for these modules, and for what those among them that travel with the model import."""
    by_value = {name.partition(".")[0] for name in cloudpickle.list_registry_pickle_by_value()}
    find = _libraries if by_value else _remembered_libraries
    libraries = find(frozenset(modules), frozenset(by_value))
    pins = {
        f"{name}=={version.partition('+')[0]}"
        for library in libraries
        for name, version in versions(library).items()
    }
    return sorted(pins, key=str.lower)


def _libraries(modules: frozenset[str], by_value: frozenset[str]) -> set[str]:
    skipped = () if any(module.startswith(_NEED_TORCH) for module in modules) else _NEED_TORCH
    found = follow_imports(modules, {"sommelier", *by_value}.__contains__, skipped)
    return (found.libraries | _LOADER_NEEDS) - sys.stdlib_module_names - {"__main__"}


# Sommelier's own files, unlike a user's, do not change between the runs of one process.
_remembered_libraries = cache(_libraries)
