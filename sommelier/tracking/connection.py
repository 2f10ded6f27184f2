"""How the store is called: quietly, without telemetry, and with its failures explained.

MLflow takes seconds to import, so a command has a second process import it and make the calls.
"""

import logging
import os
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from sommelier.support.processes import Worker
from sommelier.tracking.address import Address
from sommelier.tracking.failures import explained, is_lost_race

if TYPE_CHECKING:
    from sommelier.tracking.client import Client

_ALWAYS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_UNLESS_SET = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "PGCONNECT_TIMEOUT": "5",
    # A pooled connection would keep writing to a database file that was since moved or deleted.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}
ONE_TRY = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "5"}
# A server answers an upload only once it has passed the whole file on to its own storage.
TRANSFER = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "600"}
_CLIENT = "sommelier.tracking.client"
_LOGGERS = ("mlflow", "alembic", "urllib3")

_one_thread = threading.RLock()  # threads share the environment
_background: list[Worker] = []


def connect(address: Address, settings: Mapping[str, str] = {}) -> "Client":
    """`settings` is ONE_TRY or TRANSFER. The user's environment overrides them."""
    return cast("Client", _Proxy(address, settings))


@contextmanager
def in_background() -> Iterator[None]:
    """Import MLflow in a second process, which makes every call to a store within the block."""
    _background.append(worker := Worker())
    try:
        # It must outlast SIGTERM to the whole group, to record that the run was stopped.
        worker.submit(signal.signal, signal.SIGTERM, signal.SIG_IGN)
        worker.submit(warnings.simplefilter, "ignore")
        worker.submit(import_mlflow)
        yield
    finally:
        _background.pop().kill()


@contextmanager
def configured(settings: Mapping[str, str] = {}) -> Iterator[None]:
    """Set MLflow's environment variables and loggers, then put back the caller's."""
    unset = {k: v for k, v in {**_UNLESS_SET, **settings}.items() if k not in os.environ}
    before = {name: os.environ[name] for name in _ALWAYS if name in os.environ}
    levels = {}
    try:
        os.environ.update(unset | _ALWAYS)
        import_module("mlflow")  # sets the levels of its loggers, so it comes first
        for logger in map(logging.getLogger, _LOGGERS):
            levels[logger] = logger.level
            logger.setLevel(logging.CRITICAL + 1)
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
        for name in unset | _ALWAYS:
            os.environ.pop(name, None)
        os.environ.update(before)


@dataclass(frozen=True)
class _Proxy:
    """Passes each call on to a `Client`, in the background process if there is one."""

    address: Address
    settings: Mapping[str, str]

    def __getattr__(self, method: str) -> Any:
        call = partial(_call, self.address, self.settings, method)
        if not _background:
            return call
        return lambda *args, **kwargs: _background[-1].submit(call, *args, **kwargs).result()


def import_mlflow() -> None:
    """Do now what would delay the first call to a store."""
    with configured():
        import_module(_CLIENT).Client.known_revisions()


def _call(
    address: Address, settings: Mapping[str, str], method: str, *args: Any, **kwargs: Any
) -> Any:
    with _one_thread, configured(settings), explained(address):
        call = getattr(import_module(_CLIENT).Client(address.uri), method)
        try:
            return call(*args, **kwargs)
        except Exception as error:
            if not is_lost_race(error):
                raise
        return call(*args, **kwargs)  # finds the row that another job has just inserted
