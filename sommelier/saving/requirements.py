"""The distributions that a pickle needs, found without loading it in another process."""

import functools
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import cloudpickle

PACKAGE = Path(__file__).parents[1]
_LOADER_NEEDS = ("cloudpickle", "mlflow", "numpy", "pandas")
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*|.*)|import ([\w.]+))", re.M)
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "PyYAML"}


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
    travelling = {"sommelier", "__main__"} | {
        name.partition(".")[0] for name in cloudpickle.list_registry_pickle_by_value()
    }
    pending, seen, libraries = list(modules), set(), set(_LOADER_NEEDS)
    while pending:
        if (module := pending.pop()) in seen:
            continue
        seen.add(module)
        top = module.partition(".")[0]
        if top not in travelling:
            libraries.add(top)
        elif source := _source(module):
            pending += [*_imports(source), module.rpartition(".")[0] or top]
    third_party = libraries - sys.stdlib_module_names - {""}
    return sorted({pin for library in third_party for pin in _pins(library)}, key=str.lower)


def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top == "sommelier":
        path = PACKAGE.joinpath(*parts)
        candidates = [path / "__init__.py", path.with_suffix(".py")]
        return next((file for file in candidates if file.is_file()), None)
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if top != "__main__" and file and file.endswith(".py") else None


def _imports(source: Path) -> list[str]:
    """Every module that the file may import, inside functions too."""
    found = []
    for origin, members, plain in _IMPORT.findall(source.read_text("utf-8", "replace")):
        found += [origin or plain, *(f"{origin}.{name}" for name in re.findall(r"\w+", members))]
    return found


_providers = functools.cache(metadata.packages_distributions)


@functools.cache
def _pins(library: str) -> list[str]:
    with suppress(metadata.PackageNotFoundError):  # spares a slow look through every distribution
        return [_pin(_DISTRIBUTIONS.get(library, library))]
    return [_pin(name) for name in _providers().get(library, [])]


def _pin(distribution: str) -> str:
    about = metadata.metadata(distribution)
    return f"{about['Name']}=={about['Version'].partition('+')[0]}"
