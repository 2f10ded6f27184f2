"""The conditions under which MLflow is imported and called: quiet, offline and quick to fail.

MLflow is configured through the environment and through loggers, which belong to the caller.
So they are changed only for the length of a call.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from sommelier.errors import SommelierError
from sommelier.tracking.address import Address
from sommelier.tracking.failures import explain, is_lost_race

if TYPE_CHECKING:
    from mlflow import MlflowClient

Result = TypeVar("Result")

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
_LOGGERS = ("mlflow", "alembic", "urllib3")

_turn = threading.RLock()


@contextmanager
def environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    try:
        os.environ.update(settings)
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def offline(patience: Mapping[str, str] = {}) -> Iterator[None]:
    """`patience` is ONE_TRY or TRANSFER. The user's environment, or an outer call, comes first."""
    defaults = {**_UNLESS_SET, **patience}
    with environment({k: v for k, v in defaults.items() if k not in os.environ} | _ALWAYS):
        import mlflow  # noqa: F401 (sets the levels of its loggers, so it comes first)

        levels = {logger: logger.level for logger in map(logging.getLogger, _LOGGERS)}
        try:
            for logger in levels:
                logger.setLevel(logging.CRITICAL + 1)
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)


@contextmanager
def quiet(patience: Mapping[str, str] = {}) -> Iterator[None]:
    """`offline` for one thread at a time, since all share the environment."""
    with _turn, offline(patience):
        yield


@contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn a failure of the store into a message without credentials."""
    try:
        yield
    except SommelierError:
        raise
    except Exception as error:
        raise SommelierError(explain(error, address)) from None


@contextmanager
def connected(address: Address, patience: Mapping[str, str] = {}) -> "Iterator[MlflowClient]":
    """A client to call quietly, whose failures are explained."""
    with quiet(patience), explained(address):
        from mlflow import MlflowClient

        yield despite_races(lambda: MlflowClient(address.uri))


def despite_races(write: Callable[[], Result]) -> Result:
    """For a write to rows that parallel jobs share. A second try finds the other job's row."""
    try:
        return write()
    except Exception as error:
        if not is_lost_race(error):
            raise
    return write()
