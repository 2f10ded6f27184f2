"""Telling a run that is still going from one whose process died.

A process holds a file lock for as long as its run lasts, and the run is tagged with the lock's
name. The system frees the lock however the process ends, so no process id is ever trusted.
The process touches the file every second, which tells when it died.
"""

import os
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sommelier.support.digests import digest

CLAIM_TAG = "sommelier.claim"
TOUCH_SECONDS = 1.0
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Claim:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._path = path
        self._lock = FileLock(path, blocking=False, thread_local=False)
        self._released = threading.Event()

    @classmethod
    def new(cls, folder: Path) -> "Claim":
        return cls(folder / "-".join(["run", *_machine(), uuid.uuid4().hex]))

    def take(self) -> bool:
        with suppress(OSError):  # filelock's Timeout is one
            self._lock.acquire()
        return self._lock.is_locked

    def hold(self) -> None:
        """Take the lock, and keep the file's time up to date until the release."""

        def touch() -> None:
            with suppress(OSError):
                while not self._released.wait(TOUCH_SECONDS):
                    os.utime(self._path)

        self.take()
        threading.Thread(target=touch, daemon=True).start()

    def release(self, *, settled: bool) -> None:
        """Unlock. Unless the run's end was recorded, the next command finds the file."""
        self._released.set()
        self._lock.release()
        with suppress(OSError):
            if settled:
                self._path.unlink(missing_ok=True)
            else:
                self._path.touch()


def abandoned(folder: Path) -> Iterator[tuple[Claim, int]]:
    """Take each claim whose process has ended. Yields it with that time, in milliseconds.

    Some shared file systems keep locks per machine, so only this machine's claims are judged:
    those with its host name (across reboots) or its running kernel (across containers).
    """
    machine = _machine()
    for path in sorted(folder.glob("run-*")):
        with suppress(FileNotFoundError):  # its run has just ended
            touched = path.stat().st_mtime_ns // 1_000_000  # first, as locking changes it
            if any(mark in path.name for mark in machine) and (claim := Claim(path)).take():
                yield claim, touched


def _machine() -> tuple[str, str]:
    host = socket.gethostname()
    kernel = _BOOT_ID.read_text() if _BOOT_ID.exists() else host
    return digest(host)[:12], digest(kernel)[:12]
