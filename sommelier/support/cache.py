"""A content-addressed store of costly results, shared by runs, sweeps and parallel jobs."""

import os
import pickle
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial, reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import cloudpickle
import platformdirs
from filelock import FileLock

from sommelier.errors import SommelierError
from sommelier.support import progress, stopwatch
from sommelier.support.digests import digest, package_digest

Value = TypeVar("Value")

DEFAULT_LIMIT_GB = 10
_MISSING: Any = object()
_training = ContextVar("training", default=False)


def folder() -> Path:
    chosen = os.environ.get("SOMMELIER_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("sommelier")


def limit() -> float:
    """The cap, in bytes."""
    typed = os.environ.get("SOMMELIER_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return float(typed) * 1e9
    except ValueError:
        raise SommelierError(
            f'SOMMELIER_CACHE_GB is "{typed}". Set it to a number of gigabytes, such as 10.'
        ) from None


def stage_folder(stage: str) -> Path:
    """Every file in here counts towards the cap and may be evicted, least recently used first."""
    return folder() / "entries" / stage


def cached(stage: str, key: object, compute: Callable[[], Value]) -> Value:
    """The stored result for `key`, computed by at most one process if there is none."""
    name = digest([stage, key, package_digest()])
    path = stage_folder(stage) / name
    watch = stopwatch.current()
    if (entry := _read(path)) is _MISSING:
        with exclusive(name):
            if (entry := _read(path)) is _MISSING:
                before = watch.cost()
                entry = compute(), watch.cost() - before
                _write(path, entry)
                watch.spared[name] = 0
    value, seconds = entry
    watch.spared.setdefault(name, seconds)
    return value


def enabled() -> bool:
    """True during a run only, so that a model in use caches none of the texts that it is given."""
    return _training.get()


@contextmanager
def using() -> Iterator[None]:
    token = _training.set(True)
    try:
        yield
    finally:
        _training.reset(token)


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """Hold a lock that every job sharing this cache sees, and that a killed job lets go."""
    with ExitStack() as stack:
        with suppress(OSError):  # an unwritable cache costs time, never a run
            stack.enter_context(FileLock(folder() / "locks" / name))
        yield


def entries() -> dict[Path, os.stat_result]:
    found = {}
    for path in (folder() / "entries").glob("*/*"):
        with suppress(FileNotFoundError):  # another job evicted it
            found[path] = path.stat()
    return found


def evict() -> None:
    """Keep the most recently used entries that fit under the cap."""
    room = limit()
    for path, status in sorted(entries().items(), key=lambda entry: -entry[1].st_mtime):
        if (room := room - status.st_size) < 0:
            path.unlink(missing_ok=True)


def clear() -> None:
    shutil.rmtree(folder() / "entries", ignore_errors=True)


def _checksum(content: Iterable[bytes]) -> bytes:
    return reduce(lambda crc, part: zlib.crc32(part, crc), content, 0).to_bytes(4)


def _read(path: Path) -> Any:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
            if file.read(4) != _checksum(iter(partial(file.read, 2**20), b"")) or file.tell() == 4:
                return _MISSING
        except OSError:
            return _MISSING
        with suppress(OSError):
            path.touch()
        file.seek(4)
        return pickle.load(file)


def _write(path: Path, value: object) -> None:
    content: list[bytes] = []  # large arrays arrive as views, so nothing is copied
    cloudpickle.dump(value, SimpleNamespace(write=content.append))
    draft = path.with_suffix(f".{uuid.uuid4().hex}")  # one that a killed job leaves is evicted too
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.writelines([_checksum(content), *content])
        draft.replace(path)
        evict()
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        progress.note(
            f"Not cached: {error.strerror} in {folder()}. Set SOMMELIER_CACHE to another folder."
        )
