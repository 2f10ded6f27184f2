"""MLflow's web interface, served on loopback by this very process, so nothing can outlive it."""

import os
import socket
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.responses import Response

from sommelier.tracking import views
from sommelier.tracking.connection import configured
from sommelier.tracking.store import Store

HOST = "127.0.0.1"
_ASSISTANT = "/ajax-api/3.0/mlflow/assistant"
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
    settings = _LEAN | {
        "_MLFLOW_SERVER_FILE_STORE": store.uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": store.uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": root.as_uri() if root else os.curdir,
    }
    with configured(settings), warnings.catch_warnings(action="ignore"):
        config = uvicorn.Config(
            _application(store), log_config=None, log_level="critical", timeout_graceful_shutdown=2
        )
        on_ready()
        uvicorn.Server(config).run([listener])


def _application(store: Store) -> Callable[..., Any]:
    """MLflow's server less its chat assistant, which hides columns and calls other programs."""
    # These read their settings from the environment as they are imported.
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    def index() -> tuple[str, dict[str, str]]:
        page = Path(str(pages.static_folder), "index.html").read_text("utf-8")
        setup = views.browser_setup(store.client.experiments())
        return page.replace("</head>", f"{setup}</head>"), {"Cache-Control": "no-store"}

    async def application(scope: Any, receive: Any, send: Any) -> None:
        refused = scope.get("path", "").startswith(_ASSISTANT)
        await (Response(status_code=404) if refused else app)(scope, receive, send)

    pages.view_functions["serve"] = index
    return application
