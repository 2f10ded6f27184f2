"""Settings for a process that is Sommelier's own, unlike one that calls the Python API."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from sommelier import progress


@contextmanager
def owned_process() -> Iterator[None]:
    """Quieten the libraries, and let SIGTERM end a run as Ctrl-C does."""
    logging.disable(logging.ERROR)
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def worker_process(sweep_pid: int) -> Iterator[None]:
    if os.getppid() == sweep_pid:
        _exit_with_parent()
    with owned_process():
        yield


@cache
def _exit_with_parent() -> None:
    """A worker whose sweep was killed must not linger."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _show_warning(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
    if category.__name__ == "ConvergenceWarning":
        progress.note(f"The solver stopped early. {str(message).splitlines()[0]}")
