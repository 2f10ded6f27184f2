"""Telling a user's own modules from installed libraries, and finding what they depend on."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata, util
from pathlib import Path

_providers = cache(metadata.packages_distributions)


@dataclass
class LocalCode:
    files: dict[str, list[Path]] = field(default_factory=dict)
    """The source files of each top-level module or package, after those that it imports."""
    libraries: set[str] = field(default_factory=set)
    """The installed top-level packages that they import, apart from Python's own."""


def local_code(top: str) -> LocalCode:
    """A user's top-level module or package, and the local ones it imports. Each counts whole."""
    code, seen = LocalCode(), {"__main__", "sommelier", *sys.stdlib_module_names}

    def visit(name: str) -> None:
        if name in seen:
            return
        seen.add(name)
        if files := _own_files(name):
            for imported in (each for file in files for each in _imports(file)):
                visit(imported.partition(".")[0])
            code.files[name] = files
        else:
            code.libraries.add(name)

    visit(top)
    return code


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(path.is_relative_to(folder) for folder in folders)


@cache
def versions(top: str) -> dict[str, str]:
    """The installed distributions that provide a top-level name, with their versions."""
    return {name: metadata.version(name) for name in _providers().get(top, [])}


def _own_files(top: str) -> list[Path]:
    spec = None
    with suppress(ImportError, ValueError):
        spec = util.find_spec(top)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    own = [Path(place) for place in places if place and not is_installed(Path(place))]
    return [
        file for place in own for file in [place, *sorted(place.rglob("*.py"))] if file.is_file()
    ]


def _imports(file: Path) -> Iterator[str]:
    """The absolute imports anywhere in a file, in its functions too."""
    with suppress(SyntaxError, ValueError):  # importing the file will report that
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module
