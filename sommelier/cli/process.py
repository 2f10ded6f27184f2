"""Settings for a process that is Sommelier's own, unlike one that calls the Python API."""

import atexit
import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from sommelier.support import processes, progress
from sommelier.support.user_modules import is_installed
from sommelier.tracking.credentials import redact

# Sommelier drives these itself, so their warnings and logs hold nothing that a user could act on.
_PLUMBING = (
    *("gensim", "huggingface_hub", "hydra", "joblib", "matplotlib", "multiprocessing"),
    *("numba", "openpyxl", "pandas", "pydantic", "sqlalchemy", "torch", "transformers"),
    *("sklearn.metrics", "sklearn.model_selection", "sklearn.utils"),
)


@contextmanager
def owned_process() -> Iterator[None]:
    """Show only the warnings and logs worth reading, and let SIGTERM end a run as Ctrl-C does."""
    gc.set_threshold(processes.GC_THRESHOLD)
    atexit.register(gc.freeze)  # skips the last collection
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "0")  # Arrow then hands freed memory back
    for library in _PLUMBING:
        logging.getLogger(library).setLevel(logging.CRITICAL)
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

    if os.getppid() == sweep_pid:
        processes.exit_with(sweep_pid)
    with owned_process(), progress.listening(Terminal(show_tasks=alone)):
        yield


def _show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    *rest: Any,
    **more: Any,
) -> None:
    """Once each, on one line: the user's own, an estimator's, and those about versions."""
    frame: FrameType = sys._getframe(1)  # `filename` is often a caller's, not the warning's origin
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
