"""Writing a file so that it appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sommelier.errors import SommelierError


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """Yield a file to write, which then takes the place, and the permissions, of `path`."""
    unfinished = None
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
            yield path
            return
        target = path.resolve()
        unfinished = target.with_name(f".sommelier-{uuid.uuid4().hex}.partial")
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished.touch(exist_ok=False)
        if target.exists():
            os.close(os.open(target, os.O_WRONLY))  # renaming would ignore a read-only file
            shutil.copymode(target, unfinished)
            with suppress(OSError, AttributeError):  # not our group, or Windows
                os.chown(unfinished, -1, target.stat().st_gid)
        yield unfinished
        with unfinished.open("ab") as file:
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        raise SommelierError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close it if it is open in another program, or choose another place."
        ) from error
    finally:
        if unfinished:
            with suppress(OSError):
                unfinished.unlink()
