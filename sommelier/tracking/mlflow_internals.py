"""What the store needs of MLflow that its client does not offer.

When a new MLflow breaks Sommelier, look here, at `database.PATH_COLUMNS`, and in `server` and
`views` for its web interface.
"""

import functools
import io
import sqlite3
from contextlib import closing, redirect_stdout
from dataclasses import dataclass
from typing import Any

from alembic.script import ScriptDirectory
from mlflow import MlflowClient, MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.utils.models import get_model_name_and_version
from mlflow.store.db import utils
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore


@dataclass(frozen=True)
class Database:
    uri: str

    def revision(self) -> str | None:
        """The version of the schema, or None without tables. Tries once, unlike the client."""
        return utils._get_schema_version(utils.create_sqlalchemy_engine(self.uri))

    def migrate(self) -> None:
        utils._upgrade_db(utils.create_sqlalchemy_engine(self.uri))

    def collect_garbage(self) -> str:
        """Run `mlflow gc`, and return what it says. It changes the process's tracking URI."""
        from mlflow.cli import gc  # late, as it imports all of MLflow's commands

        options = ["--backend-store-uri", self.uri, "--tracking-uri", self.uri]
        with redirect_stdout(io.StringIO()) as said:
            gc.main(options, standalone_mode=False)
        return said.getvalue()

    def repository(self, artifact_uri: str) -> ArtifactRepository:
        """A new repository. The client caches its own by run id, which a store's copies share."""
        return get_artifact_repository(artifact_uri, tracking_uri=self.uri)

    @staticmethod
    @functools.cache
    def known_revisions() -> list[str]:
        """The versions of the schema that this MLflow knows, newest first."""
        scripts = ScriptDirectory.from_config(utils._get_alembic_config(""))
        return [script.revision for script in scripts.walk_revisions()]

    @staticmethod
    @functools.cache
    def empty_sqlite(artifact_root: str) -> bytes:
        """A new store's file. MLflow's migrations run four times as fast in memory as on disk."""
        name = "file:sommelier?mode=memory&cache=shared"
        with closing(sqlite3.connect(name, uri=True)) as database:
            SqlAlchemyStore(f"sqlite:///{name}&uri=true", artifact_root).engine.dispose()
            return database.serialize()


def model_location(client: MlflowClient, uri: str) -> str | None:
    """Where the files of a `models:/` URI are. MLflow's own lookup asks the global store."""
    try:
        named: Any = get_model_name_and_version(client, uri)
        if len(named) == 1:
            return client.get_logged_model(*named).artifact_location
        uri = client.get_model_version_download_uri(*named)
    except MlflowException as error:
        if error.get_http_status_code() in {400, 404} or "Not a proper" in error.message:
            return None
        raise
    return model_location(client, uri) if uri.startswith("models:/") else uri
