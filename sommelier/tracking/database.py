"""Making a database fit for MLflow to open: whole, up to date, and aware of where it lives."""

import functools
import os
import shutil
import sqlite3
import tempfile
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from filelock import FileLock

from sommelier.errors import SommelierError
from sommelier.support import cache, progress
from sommelier.tracking.address import ARTIFACTS, Address, file_store_error, is_file_store
from sommelier.tracking.artifacts import scratch_folder
from sommelier.tracking.failures import DAMAGED, READ_ONLY

if TYPE_CHECKING:
    from alembic.script import ScriptDirectory

_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def no_store_error(address: Address) -> SommelierError:
    return SommelierError(
        f"There is no store at {address.location}. Make a run first, go to the folder where you "
        "made your runs, or name their store with --tracking-uri."
    )


def prepare_file(file: Path, *, writing: bool) -> Address:
    """Create, migrate and relocate a SQLite store as needed. Returns the address to open."""
    address, root = Address.of_file(file), file.with_name(ARTIFACTS)
    writable = all(os.access(path, os.W_OK) for path in (file, file.parent, root) if path.exists())
    if writing and not writable:
        raise SommelierError(READ_ONLY.format(location=file))
    if is_absent(file) and is_file_store(root):
        raise file_store_error(root)
    if not is_absent(file) and _is_ready(file):
        return address
    if not writable:
        return _snapshot(file)
    with FileLock(address.locks / "setup"):
        draft = address.locks / "draft.db"
        _drop_journal(draft)
        try:
            if is_absent(file):
                draft.write_bytes(_empty_database())
                _relocate(draft, root)
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
                _drop_journal(file)
                draft.replace(file)
            elif _needs_migration(revision := _revision(file), address):
                _back_up_and_migrate(file, draft, root / "backups" / f"{file.name}.{revision}")
        finally:
            draft.unlink(missing_ok=True)
        _relocate(file, root)
    return address


def prepare_server(address: Address, *, writing: bool) -> None:
    """Try a database server once, where MLflow would retry for minutes and then migrate it."""
    from mlflow.store.db import utils

    engine = utils.create_sqlalchemy_engine(address.uri)
    with cache.exclusive(address.locks.name):
        revision = utils._get_schema_version(engine)
        if revision is None and not writing:
            raise no_store_error(address)
        if revision is None:
            utils._initialize_tables(engine)
        elif _needs_migration(revision, address):
            raise SommelierError(
                f"The store at {address.location} was made by an older MLflow. "
                "Back it up, then run `mlflow db upgrade` on it."
            )


def is_absent(file: Path) -> bool:
    return not file.exists() or file.stat().st_size == 0


def _drop_journal(file: Path) -> None:
    """SQLite would play a killed writer's journal into the next database of that name."""
    file.with_name(f"{file.name}-journal").unlink(missing_ok=True)


def _connect(file: Path) -> AbstractContextManager[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=20))


def _single_value(file: Path, table: str) -> str | None:
    with _connect(file) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            return None
        return next((row[0] for row in database.execute(f"SELECT * FROM {table}")), None)


def _revision(file: Path) -> str:
    if revision := _single_value(file, "alembic_version"):
        return revision
    raise SommelierError(DAMAGED.format(location=file))


def _is_ready(file: Path) -> bool:
    at_home = _single_value(file, "sommelier_home") == str(file.with_name(ARTIFACTS))
    return not _needs_migration(_revision(file), Address.of_file(file)) and at_home


@functools.cache
def _migrations() -> "ScriptDirectory":
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    return ScriptDirectory.from_config(_get_alembic_config(""))


def _needs_migration(revision: str, address: Address) -> bool:
    if revision == _migrations().get_current_head():
        return False
    if any(script.revision == revision for script in _migrations().walk_revisions()):
        return True
    raise SommelierError(
        f"The store at {address.location} was made by a newer MLflow than this one. "
        "Upgrade it: pip install --upgrade mlflow."
    )


def _empty_database() -> bytes:
    """Replaying MLflow's migrations takes a second, so the result is cached."""
    import sqlalchemy
    from mlflow import __version__
    from mlflow.store.db.utils import _initialize_tables
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    def build() -> bytes:
        # In memory, since on disk each of hundreds of steps would wait for its own flush.
        with closing(sqlite3.connect(":memory:")) as memory:
            _initialize_tables(sqlalchemy.create_engine("sqlite://", creator=lambda: memory))
            tables = memory.serialize()
        with tempfile.TemporaryDirectory() as folder:
            file, root = Path(folder, "empty.db"), Path(folder, ARTIFACTS)
            file.write_bytes(tables)
            SqlAlchemyStore(Address.of_file(file).uri, root.as_uri()).engine.dispose()
            _relocate(file, root)
            return file.read_bytes()

    return cache.cached("store", __version__, build)


def _copy(source: Path, target: Path) -> None:
    """Replace the content of `target` in one transaction."""
    with _connect(source) as reader, _connect(target) as writer:
        reader.backup(writer)


def _migrate(file: Path) -> None:
    from mlflow.store.db import utils

    engine = utils.create_sqlalchemy_engine(Address.of_file(file).uri)
    utils._upgrade_db(engine)
    engine.dispose()


def _back_up_and_migrate(file: Path, draft: Path, backup: Path) -> None:
    backup.parent.mkdir(exist_ok=True)
    _copy(file, backup)
    shutil.copyfile(backup, draft)
    _migrate(draft)
    _copy(draft, file)
    progress.note(f"Updated the store for this MLflow. The old database is kept as {backup}.")


def _snapshot(file: Path) -> Address:
    """A private copy of a read-only database that cannot be read as it stands."""
    copy = Path(tempfile.mkdtemp(dir=scratch_folder()), file.name)
    _copy(file, copy)
    _migrate(copy)
    _relocate(copy, file.with_name(ARTIFACTS))
    return Address.of_file(copy)


def _relocate(file: Path, root: Path) -> None:
    """Point MLflow's absolute paths at `root`, if the database last lived beside another."""
    with _connect(file) as database, database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS sommelier_home (artifact_root TEXT)")
        for (home,) in database.execute("SELECT * FROM sommelier_home").fetchall():
            for table, column in _PATH_COLUMNS:
                database.executemany(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    [{"old": f"{old}/", "new": f"{root.as_uri()}/"} for old in _spellings(home)],
                )
        database.execute("DELETE FROM sommelier_home")
        database.execute("INSERT INTO sommelier_home VALUES (?)", [str(root)])


def _spellings(folder: str) -> set[str]:
    """How Sommelier and MLflow write a folder, on whichever system it was."""
    path = "/" + folder.replace("\\", "/").lstrip("/")
    return {folder, f"file://{path}", f"file://{quote(path)}", f"file://{quote(path, safe='/:')}"}
