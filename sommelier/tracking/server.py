"""MLflow's web interface, served on loopback by this very process, so nothing can outlive it."""

import os
import socket
from collections.abc import Callable

from sommelier.tracking.address import Address
from sommelier.tracking.guard import environment, quiet

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """A socket on `port` or, if that is taken, on any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return socket.create_server((HOST, 0))


def serve(address: Address, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve the store until SIGINT or SIGTERM, which is then raised again."""
    with quiet():
        import uvicorn
        from mlflow.server import constants

        root = address.artifact_root
        settings = {
            constants.BACKEND_STORE_URI_ENV_VAR: address.uri,
            constants.REGISTRY_STORE_URI_ENV_VAR: address.uri,
            constants.ARTIFACT_ROOT_ENV_VAR: root.as_uri() if root else os.curdir,
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        with environment(settings):
            config = uvicorn.Config(
                "mlflow.server.fastapi_app:app",
                log_config=None,
                log_level="critical",
                timeout_graceful_shutdown=2,
            )
            config.load()
            on_ready()
            uvicorn.Server(config).run([listener])
