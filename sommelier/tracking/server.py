"""MLflow's web interface, served on loopback by this very process, so nothing can outlive it."""

import os
import socket
import warnings
from collections.abc import Callable
from typing import Any

from sommelier.tracking import mlflow_internals, views
from sommelier.tracking.guard import environment, offline
from sommelier.tracking.store import Store

HOST = "127.0.0.1"
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}


def listen(port: int) -> socket.socket:
    """A socket on `port` or, if that is taken, on any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return socket.create_server((HOST, 0))


def serve(store: Store, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve the store until SIGINT or SIGTERM, which is then raised again."""
    root = store.address.artifact_root
    with offline(), warnings.catch_warnings(action="ignore"):
        import uvicorn

        settings = mlflow_internals.server_environment(
            store.uri, root.as_uri() if root else os.curdir
        )
        with environment(settings | _LEAN):
            config = uvicorn.Config(
                _application(store),
                log_config=None,
                log_level="critical",
                timeout_graceful_shutdown=2,
            )
            on_ready()
            uvicorn.Server(config).run([listener])


def _application(store: Store) -> Callable[..., Any]:
    """MLflow's server less its chat assistant, which hides columns and calls other programs."""
    from starlette.responses import Response

    app = mlflow_internals.web_application(lambda: views.browser_setup(store.reader.experiments()))

    async def application(scope: Any, receive: Any, send: Any) -> None:
        refused = scope.get("path", "").startswith(mlflow_internals.ASSISTANT_API)
        await (Response(status_code=404) if refused else app)(scope, receive, send)

    return application
