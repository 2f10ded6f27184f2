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
from pathlib import Path
from types import FrameType
from typing import Any

from sommelier.support import progress
from sommelier.support.imports import is_installed
from sommelier.tracking.credentials import redact

# Sommelier drives these itself, so their warnings hold nothing that a user could act on.
_PLUMBING = (
    *("alembic", "huggingface_hub", "hydra", "joblib", "matplotlib", "mlflow", "multiprocessing"),
    *("numba", "openpyxl", "pandas", "pydantic", "sqlalchemy", "torch", "transformers"),
    *("sklearn.metrics", "sklearn.model_selection", "sklearn.utils"),
)


@contextmanager
def owned_process() -> Iterator[None]:
    """Show only the warnings and logs worth reading, and let SIGTERM end a run as Ctrl-C does."""
    # Collecting the libraries' many objects costs a fifth of the start, and most of the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "0")  # Arrow then hands freed memory back
    logging.setLogRecordFactory(_log_record)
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


def _log_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
    """The user's code logs as in any program. Libraries, some with own handlers, stay quiet."""
    record = logging.LogRecord(*args, **kwargs)
    if record.levelno < logging.CRITICAL and not _is_users(Path(record.pathname)):
        record.levelno = logging.NOTSET - 1  # below the level of every handler
    return record


def _show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    *rest: Any,
    **more: Any,
) -> None:
    """Once each, on one line: the user's own, an estimator's, and those about versions."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
        frame = frame.f_back
    text = " ".join(str(message).strip().split("\n\n")[0].split())
    places = [(Path(filename), lineno), (Path(frame.f_code.co_filename), frame.f_lineno)]
    own = [f"{path.name}, line {number}" for path, number in places if _is_users(path)]
    from_plumbing = frame.f_globals.get("__name__", "").startswith(_PLUMBING)
    if category.__name__ == "ConvergenceWarning":
        _say_once(f"The solver stopped early. {str(message).splitlines()[0]}")
    elif own:
        _say_once(f"{text} ({own[0]})")
    elif "Version" in category.__name__ or (
        issubclass(category, UserWarning) and not from_plumbing
    ):
        _say_once(text)


@cache
def _is_users(path: Path) -> bool:
    ours = path.is_relative_to(Path(__file__).parents[1])
    return path.suffix == ".py" and not ours and not is_installed(path)


@cache
def _say_once(warning: str) -> None:
    print(redact(f"Warning: {warning}"), file=sys.stderr)
