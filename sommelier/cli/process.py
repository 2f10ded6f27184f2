"""Settings for a process that is Sommelier's own, unlike one that calls the Python API."""

import atexit
import gc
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

from sommelier.support import progress


@contextmanager
def owned_process() -> Iterator[None]:
    """Quieten the libraries, and let SIGTERM end a run as Ctrl-C does."""
    # Collecting the libraries' many objects costs a fifth of the start, and most of the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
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
def worker_process(sweep_pid: int, alone: bool) -> Iterator[None]:
    """Only a worker that has the screen to itself shows its progress."""
    from sommelier.cli.terminal import Terminal

    if alone or os.getppid() == sweep_pid:
        _exit_with(sweep_pid)
    with owned_process(), progress.listening(Terminal(show_tasks=alone)):
        yield


@cache
def _exit_with(parent: int) -> None:
    """A worker whose sweep was killed must not linger."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # elsewhere a process keeps the id of its dead parent
        threading.Thread(target=watch, daemon=True).start()


def _show_warning(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
    if category.__name__ == "ConvergenceWarning":
        progress.note(f"The solver stopped early. {str(message).splitlines()[0]}")
