"""MLflow's web interface, served on loopback by this very process, so nothing can outlive it."""

import os
import socket
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sommelier.tracking.address import Address
from sommelier.tracking.guard import environment, quiet

HOST = "127.0.0.1"
_ASSISTANT_API = "/ajax-api/3.0/mlflow/assistant"
_KEEP_ASSISTANT_SHUT = (
    '<script>localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", true)</script>'
    "<style>button[data-assistant-ui] { display: none }</style>"
)


def listen(port: int) -> socket.socket:
    """A socket on `port` or, if that is taken, on any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return socket.create_server((HOST, 0))


def serve(address: Address, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve the store until SIGINT or SIGTERM, which is then raised again."""
    with quiet(), warnings.catch_warnings(action="ignore"):
        import uvicorn
        from mlflow.server import constants

        root = address.artifact_root
        settings = {
            constants.BACKEND_STORE_URI_ENV_VAR: address.uri,
            constants.REGISTRY_STORE_URI_ENV_VAR: address.uri,
            constants.ARTIFACT_ROOT_ENV_VAR: root.as_uri() if root else os.curdir,
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "MLFLOW_ENABLE_AI_GATEWAY": "false",
        }
        with environment(settings):
            config = uvicorn.Config(
                _application(),
                log_config=None,
                log_level="critical",
                timeout_graceful_shutdown=2,
            )
            on_ready()
            uvicorn.Server(config).run([listener])


def _application() -> Callable[..., Any]:
    """MLflow's server less its chat assistant, which hides columns and calls other programs."""
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app
    from starlette.responses import Response

    index = Path(str(pages.static_folder), "index.html").read_text("utf-8")
    pages.view_functions["serve"] = lambda: index.replace("<head>", "<head>" + _KEEP_ASSISTANT_SHUT)

    async def application(scope: Any, receive: Any, send: Any) -> None:
        refused = scope.get("path", "").startswith(_ASSISTANT_API)
        await (Response(status_code=404) if refused else app)(scope, receive, send)

    return application
