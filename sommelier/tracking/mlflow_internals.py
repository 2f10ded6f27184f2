"""All the Python names and tables of MLflow that are not its public API.

When a new MLflow breaks Sommelier, look here, in `sqlite_reader`, and in `views` for its UI.
`sqlite_writer` steps aside for a schema that it does not know.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.store.artifact.artifact_repo import ArtifactRepository
    from sqlalchemy import Engine

PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
ASSISTANT_API = "/ajax-api/3.0/mlflow/assistant"


def _db() -> Any:
    from mlflow.store.db import utils

    return utils


@functools.cache
def revisions() -> list[str]:
    """The revisions of the database schema that this MLflow knows, newest first."""
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory.from_config(_db()._get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def engine(uri: str) -> "Engine":
    return _db().create_sqlalchemy_engine(uri)


def revision(database: "Engine") -> str | None:
    return _db()._get_schema_version(database)


def create_tables(database: "Engine") -> None:
    _db()._initialize_tables(database)


def migrate(uri: str) -> None:
    database = engine(uri)
    _db()._upgrade_db(database)
    database.dispose()


def repository(artifact_uri: str, tracking_uri: str) -> "ArtifactRepository":
    """Not the client's, which it caches by run id: a store shares those with its copies."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(artifact_uri, tracking_uri=tracking_uri)


def model_location(client: "MlflowClient", uri: str) -> str | None:
    """Where the files of a `models:/` URI are. MLflow's own lookup asks the global store."""
    from mlflow import MlflowException
    from mlflow.store.artifact.utils.models import get_model_name_and_version

    try:
        while uri.startswith("models:/"):
            named: Any = get_model_name_and_version(client, uri)
            if len(named) == 1:
                return client.get_logged_model(*named).artifact_location
            uri = client.get_model_version_download_uri(*named)
    except MlflowException as error:
        if error.get_http_status_code() in {400, 404} or "Not a proper" in error.message:
            return None
        raise
    return uri


def server_environment(uri: str, artifact_root: str) -> dict[str, str]:
    from mlflow.server import constants

    return {
        constants.BACKEND_STORE_URI_ENV_VAR: uri,
        constants.REGISTRY_STORE_URI_ENV_VAR: uri,
        constants.ARTIFACT_ROOT_ENV_VAR: artifact_root,
    }


def web_application(extra_head: Callable[[], str]) -> Callable[..., Any]:
    """MLflow's server as an ASGI application, with HTML added to its page at each load."""
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    index = Path(str(pages.static_folder), "index.html").read_text("utf-8")
    pages.view_functions["serve"] = lambda: (
        index.replace("</head>", extra_head() + "</head>"),
        {"Cache-Control": "no-store"},
    )
    return app
