"""Noticing that a file changed between being hashed for the cache and being read."""

from collections.abc import Iterable
from pathlib import Path

from sommelier.errors import SommelierError
from sommelier.support.digests import file_digest


class WatchedFiles:
    """Files or folders as they are now. Make this before they are hashed."""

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
