"""The conditions under which MLflow is imported and called: quiet, offline and quick to fail.

MLflow is configured through the environment and through loggers, which belong to the caller.
So they are changed only for the length of a call.
"""

import logging
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sommelier.errors import SommelierError
from sommelier.tracking.address import Address
from sommelier.tracking.failures import explain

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
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "PGCONNECT_TIMEOUT": "5",
    # A pooled connection would keep writing to a database file that was since moved or deleted.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}
_ONE_TRY = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "5"}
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
def quiet(*, retry: bool = True) -> Iterator[None]:
    defaults = _UNLESS_SET if retry else _UNLESS_SET | _ONE_TRY
    with _turn, environment({k: v for k, v in defaults.items() if k not in os.environ} | _ALWAYS):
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
def guarded(address: Address, *, retry: bool = True) -> Iterator[None]:
    """Call MLflow quietly, and turn a failure of the store into a message without credentials."""
    with quiet(retry=retry):
        try:
            yield
        except SommelierError:
            raise
        except Exception as error:
            raise SommelierError(explain(error, address)) from None
