"""Telling a run that is still going from one whose process died.

A process holds a file lock for as long as its run lasts, and the run is tagged with the lock's
name. The system frees the lock however the process ends, so no process id is ever trusted.
"""

import socket
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sommelier.support.digests import digest

CLAIM_TAG = "sommelier.claim"
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Claim:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._path = path
        self._lock = FileLock(path, blocking=False, thread_local=False)

    @classmethod
    def new(cls, folder: Path) -> "Claim":
        return cls(folder / "-".join(["run", *_machine(), uuid.uuid4().hex]))

    def take(self) -> bool:
        with suppress(OSError):  # filelock's Timeout is one
            self._lock.acquire()
        return self._lock.is_locked

    def release(self, *, settled: bool) -> None:
        """Unlock. Unless the run's end was recorded, the next command finds the file."""
        self._lock.release()
        with suppress(OSError):
            if settled:
                self._path.unlink(missing_ok=True)
            else:
                self._path.touch()


def abandoned(folder: Path) -> Iterator[Claim]:
    """Take each claim whose process has ended.

    Some shared file systems keep locks per machine, so only this machine's claims are judged:
    those with its host name (across reboots) or its running kernel (across containers).
    """
    machine = _machine()
    for path in sorted(folder.glob("run-*")):
        if any(mark in path.name for mark in machine) and (claim := Claim(path)).take():
            yield claim


def _machine() -> tuple[str, str]:
    host = socket.gethostname()
    kernel = _BOOT_ID.read_text() if _BOOT_ID.exists() else host
    return digest(host)[:12], digest(kernel)[:12]
