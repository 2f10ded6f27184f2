"""What a tracking URI points at."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

from sommelier.errors import SommelierError
from sommelier.support import cache
from sommelier.support.digests import digest
from sommelier.tracking.credentials import redact

DATABASE = "mlflow.db"
ARTIFACTS = "mlruns"


@dataclass(frozen=True, repr=False)
class Address:
    uri: str
    file: Path | None = None
    """The database, if it is SQLite."""

    @classmethod
    def of_file(cls, file: Path) -> "Address":
        file = file.expanduser().resolve()
        return cls("sqlite:///" + quote(file.as_posix(), safe="/:"), file)

    @property
    def location(self) -> str:
        if self.file:
            return str(self.file)
        scheme, separator, rest = self.uri.partition("://")
        return redact(scheme + separator + rest.rpartition("@")[2])

    @property
    def is_http(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def is_database_server(self) -> bool:
        return self.uri.startswith(("postgresql", "mysql", "mssql"))

    @property
    def artifact_root(self) -> Path | None:
        """Where new experiments keep their artifacts, unless a server decides that."""
        if self.file:
            return self.file.with_name(ARTIFACTS)
        return Path.cwd() / ARTIFACTS if self.is_database_server else None

    @property
    def locks(self) -> Path:
        if self.file:
            return self.file.with_name(ARTIFACTS) / ".locks" / self.file.name
        return cache.folder() / "stores" / digest(self.location)


def resolve(uri: str | None) -> Address:
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or DATABASE
    if re.match(r"databricks(-uc)?(:|$)", uri):
        raise SommelierError(
            "Sommelier cannot keep runs in Databricks. Set tracking.uri (or MLFLOW_TRACKING_URI) "
            f"to sqlite:///{DATABASE}, a PostgreSQL database or an MLflow server."
        )
    if uri.startswith("postgresql://") and not find_spec("psycopg"):
        return Address(uri.replace("postgresql", "postgresql+psycopg2", 1))
    if "://" in uri and not uri.startswith(("sqlite", "file:")):
        return Address(uri)
    # A URI's options go, and its escapes are undone. Anything else is a path as it stands.
    named = re.fullmatch(r"(?:sqlite.*?:/{2,3}|file:(?://)?)(.*?)(\?\w+=[^/]*)?", uri)
    path = Path(unquote(named[1]) if named else uri).expanduser()
    if (path / DATABASE).is_file():
        path /= DATABASE
    check_is_no_file_store(path)
    is_database = uri.startswith("sqlite") or path.suffix in {".db", ".sqlite", ".sqlite3"}
    if not is_database or path.name in {"", ":memory:"}:
        raise SommelierError(
            f'The tracking URI "{uri.rpartition("@")[2]}" names neither a database nor a server. '
            f"Write it as sqlite:///results/{DATABASE} or http://host:5000."
        )
    return Address.of_file(path)


def check_is_no_file_store(folder: Path) -> None:
    if any(folder.glob("*/meta.yaml")):
        raise SommelierError(
            f"{folder} is an old MLflow file store, which MLflow no longer opens. Convert it with "
            f"`mlflow migrate-filestore`, or move it away, or set tracking.uri to another place, "
            f"such as sqlite:///results/{DATABASE}."
        )
