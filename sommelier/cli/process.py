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
from typing import Any

from sommelier.support import processes, progress
from sommelier.support.user_modules import is_installed
from sommelier.tracking.credentials import redact

# Sommelier drives these itself, so their warnings and logs hold nothing that a user could act on.
_PLUMBING = (
    *("huggingface_hub", "hydra", "joblib", "matplotlib", "multiprocessing"),
    *("numba", "openpyxl", "pandas", "pydantic", "sqlalchemy", "torch", "transformers"),
    *("sklearn.metrics", "sklearn.model_selection", "sklearn.utils"),
)
_PACKAGE = Path(__file__).parents[1]


@contextmanager
def owned_process() -> Iterator[None]:
    """Show only the warnings and logs worth reading, and let SIGTERM end a run as Ctrl-C does."""
    gc.set_threshold(processes.GC_THRESHOLD)
    atexit.register(gc.freeze)  # skips the last collection
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "0")  # Arrow then hands freed memory back
    for library in _PLUMBING:
        logging.getLogger(library).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module=rf"{library}\b")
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
def worker_process(show_progress: bool) -> Iterator[None]:
    """`owned_process` for a sweep's job, with progress bars only if it has the screen to itself."""
    from sommelier.cli.terminal import Terminal

    with owned_process(), progress.listening(Terminal(show_tasks=show_progress)):
        yield
        sys.stdout.flush()  # the worker is killed when the sweep ends


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    """Any warning of the user's own code, with its place, and a library's UserWarning."""
    path, text = Path(filename), " ".join(str(message).strip().split("\n\n")[0].split())
    if path.is_file() and not is_installed(path) and not path.is_relative_to(_PACKAGE):
        _say_once(f"{text} ({path.name}, line {lineno})")
    elif issubclass(category, UserWarning):
        _say_once(text)


@cache
def _say_once(warning: str) -> None:
    print(redact(f"Warning: {warning}"), file=sys.stderr)
