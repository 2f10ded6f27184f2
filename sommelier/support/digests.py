"""Digests of settings, files and code: what makes two computations the same one."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from sommelier.errors import SommelierError

LIBRARIES = ("nltk", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")


def digest(value: object, default: Callable[[Any], Any] | None = None) -> str:
    """A digest of anything JSON can hold. `default` converts the rest, as in `json.dumps`."""
    plain = json.loads(json.dumps(value, default=default))  # keys become text, so that they sort
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]


def array_digest(array: Any) -> str:
    """A digest of a NumPy array of numbers or fixed-width strings."""
    return digest([array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()])


def file_digest(path: Path, length: int = 32) -> str:
    """A digest of the content of a file, or of every file in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return digest({str(file.relative_to(path)): file_digest(file) for file in files})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:length]


@cache
def library_versions() -> dict[str, str]:
    python = ".".join(map(str, sys.version_info[:3]))
    return {"python": python} | {name: metadata.version(name) for name in LIBRARIES}


@cache
def package_digest() -> str:
    """A digest of Sommelier's own code and tables, and of the libraries beneath it."""
    package = Path(__file__).parents[1]
    files = sorted(path for path in package.rglob("*") if path.suffix in {".py", ".csv", ".yaml"})
    return digest([[file_digest(path) for path in files], library_versions()])


class WatchedFiles:
    """Notices that a file changed between being hashed and being read. Make it before either."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._paths = [path.absolute() for path in paths]
        self._stamps = {path: _stamp(path) for path in self._paths}

    def digests(self) -> list[str]:
        return [file_digest(path) for path in self._paths]

    def check(self) -> None:
        """Call after reading the files, and before keeping what was made from them."""
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise SommelierError(
                    f"{path} changed during the run, so nothing made from it was kept. "
                    "Run the command again."
                )


def _stamp(path: Path) -> list[tuple[int, ...]]:
    """Changes with every write, even one that is later undone."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    found = (file.stat() for file in files if file.is_file())
    return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found]
