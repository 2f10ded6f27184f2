"""Making a database fit for MLflow to open: whole, up to date, and aware of where it lives."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import AbstractContextManager, closing
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from sommelier.errors import SommelierError
from sommelier.support import cache, progress
from sommelier.tracking import mlflow_internals
from sommelier.tracking.address import ARTIFACTS, Address, file_store_error, is_file_store
from sommelier.tracking.artifacts import scratch_folder
from sommelier.tracking.failures import DAMAGED, READ_ONLY
from sommelier.tracking.guard import quiet
from sommelier.tracking.sqlite_writer import KNOWN_MLFLOW, KNOWN_REVISION, empty_database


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
    if not is_absent(file) and _is_at_home(file) and _is_checked(file):
        return address
    if not writable:
        outdated = _needs_migration(_revision(file), address)
        return _snapshot(file) if outdated or not _is_at_home(file) else address
    with FileLock(address.locks / "setup"):
        draft = address.locks / "draft.db"
        _drop_journal(draft)
        try:
            if is_absent(file):
                _create(file, draft)
                return address
            if _needs_migration(revision := _revision(file), address):
                _back_up_and_migrate(file, draft, root / "backups" / f"{file.name}.{revision}")
        finally:
            draft.unlink(missing_ok=True)
        _record_home(file, root)
    return address


def prepare_server(address: Address, *, writing: bool) -> None:
    """Try a database server once, where MLflow would retry for minutes and then migrate it."""
    engine = mlflow_internals.engine(address.uri)
    with cache.exclusive(address.locks.name):
        revision = mlflow_internals.revision(engine)
        if revision is None and not writing:
            raise no_store_error(address)
        if revision is None:
            mlflow_internals.create_tables(engine)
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


def _is_at_home(file: Path) -> bool:
    return _single_value(file, "sommelier_home") == str(file.with_name(ARTIFACTS))


def _versions(file: Path) -> str:
    return f"{metadata.version('mlflow')} {_revision(file)}"


def _is_checked(file: Path) -> bool:
    """Whether this MLflow has found this schema current. Asking it again means importing it."""
    return _single_value(file, "sommelier_checked") == _versions(file)


def _needs_migration(revision: str, address: Address) -> bool:
    if (metadata.version("mlflow"), revision) == (KNOWN_MLFLOW, KNOWN_REVISION):
        return False
    with quiet():
        current, *older = mlflow_internals.revisions()
    if revision == current:
        return False
    if revision in older:
        return True
    raise SommelierError(
        f"The store at {address.location} was made by a newer MLflow than this one. "
        "Upgrade it: pip install --upgrade mlflow."
    )


def _create(file: Path, draft: Path) -> None:
    """The store appears whole, or not at all."""
    root = file.with_name(ARTIFACTS)
    draft.write_bytes(empty_database(root))
    if _needs_migration(KNOWN_REVISION, Address.of_file(file)):
        _migrate(draft)
    _record_home(draft, root)
    with draft.open("r+b") as written:
        os.fsync(written.fileno())
    _drop_journal(file)
    draft.replace(file)


def _migrate(file: Path) -> None:
    with quiet():
        mlflow_internals.migrate(Address.of_file(file).uri)


def _copy(source: Path, target: Path) -> None:
    """Replace the content of `target` in one transaction."""
    with _connect(source) as reader, _connect(target) as writer:
        reader.backup(writer)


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
    _record_home(copy, file.with_name(ARTIFACTS))
    return Address.of_file(copy)


def _record_home(file: Path, root: Path) -> None:
    """Point MLflow's absolute paths at `root`, and record that the schema was found current."""
    versions = _versions(file)
    with _connect(file) as database, database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS sommelier_home (artifact_root TEXT)")
        for (home,) in database.execute("SELECT * FROM sommelier_home").fetchall():
            for table, column in mlflow_internals.PATH_COLUMNS:
                database.executemany(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    [{"old": f"{old}/", "new": f"{root.as_uri()}/"} for old in _spellings(home)],
                )
        database.execute("CREATE TABLE IF NOT EXISTS sommelier_checked (versions TEXT)")
        for table, value in (("sommelier_home", str(root)), ("sommelier_checked", versions)):
            database.execute(f"DELETE FROM {table}")
            database.execute(f"INSERT INTO {table} VALUES (?)", [value])


def _spellings(folder: str) -> set[str]:
    """How Sommelier and MLflow write a folder, on whichever system it was."""
    path = "/" + folder.replace("\\", "/").lstrip("/")
    return {folder, f"file://{path}", f"file://{quote(path)}", f"file://{quote(path, safe='/:')}"}
