"""Making a database fit for MLflow to open: whole, up to date, and aware of where it lives."""

import os
import shutil
import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from urllib.parse import quote

from filelock import FileLock

from sommelier.errors import SommelierError
from sommelier.support import cache, progress
from sommelier.tracking.address import ARTIFACTS, Address, check_is_no_file_store
from sommelier.tracking.artifacts import scratch_folder
from sommelier.tracking.connection import connect
from sommelier.tracking.failures import advice

# MLflow records absolute paths in these, and its client cannot change them after a move.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_NEW_ROOT = "/new-sommelier-store"  # a new store's artifact root, until it is relocated


def _no_store_error(address: Address) -> SommelierError:
    return SommelierError(
        f"There is no store at {address.location}. Make a run first, go to the folder where you "
        "made your runs, or name their store with --tracking-uri."
    )


def prepare_file(file: Path, *, writing: bool) -> Address:
    """Create, migrate and relocate a SQLite store as needed. Returns the address to open."""
    address, root = Address.of_file(file), file.with_name(ARTIFACTS)
    writable = all(os.access(path, os.W_OK) for path in (file, file.parent, root) if path.exists())
    if _is_absent(file) and not writing:
        raise _no_store_error(address)
    if writing and not writable:
        raise SommelierError(advice("read_only", file))
    if _is_absent(file):
        check_is_no_file_store(root)
    elif not _is_outdated(_revision(file), address) and _recorded_root(file) == str(root):
        return address
    if not writable:
        return _private_copy(file)
    with FileLock(address.locks / "setup"), TemporaryDirectory(dir=address.locks) as aside:
        draft = Path(aside, file.name)
        if _is_absent(file):
            draft.write_bytes(connect(address).empty_sqlite(f"file://{_NEW_ROOT}"))
            _relocate(draft, root)
            # SQLite would play a killed writer's journal into the next database of that name.
            Path(f"{file}-journal").unlink(missing_ok=True)
            draft.replace(file)
        elif _is_outdated(revision := _revision(file), address):
            _copy(file, backup := root / "backups" / f"{file.name}.{revision}")
            shutil.copyfile(backup, draft)
            connect(Address.of_file(draft)).migrate()
            _copy(draft, file)
            progress.note(f"Updated the store for this MLflow. The old database is {backup}.")
        _relocate(file, root)
    return address


def prepare_server(address: Address, *, writing: bool) -> None:
    """Try a database server once, where MLflow would retry for minutes and then migrate it."""
    with cache.exclusive(address.locks.name):
        revision = connect(address).revision()
        if revision is None and not writing:
            raise _no_store_error(address)
        if revision and _is_outdated(revision, address):
            raise SommelierError(
                f"The store at {address.location} was made by an older MLflow. "
                "Back it up, then run `mlflow db upgrade` on it."
            )
        connect(address).experiments()  # creates the tables, so it is under the lock


def _is_absent(file: Path) -> bool:
    return not file.exists() or file.stat().st_size == 0


def _open(file: Path) -> AbstractContextManager[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=20))


def _single_value(file: Path, table: str) -> str | None:
    with _open(file) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            return None
        return next((row[0] for row in database.execute(f"SELECT * FROM {table}")), None)


def _revision(file: Path) -> str:
    if revision := _single_value(file, "alembic_version"):
        return revision
    raise SommelierError(advice("damaged", file))


def _recorded_root(file: Path) -> str:
    return _single_value(file, "sommelier_home") or _NEW_ROOT


def _is_outdated(revision: str, address: Address) -> bool:
    known = connect(address).known_revisions()
    if revision not in known:
        raise SommelierError(
            f"The store at {address.location} was made by a newer MLflow than this one. "
            "Upgrade it: pip install --upgrade mlflow."
        )
    return revision != known[0]


def _copy(source: Path, target: Path) -> None:
    """Replace the content of `target` in one transaction."""
    target.parent.mkdir(exist_ok=True)
    with _open(source) as reader, _open(target) as writer:
        reader.backup(writer)


def _private_copy(file: Path) -> Address:
    """A migrated and relocated copy of a read-only database, for this process to read."""
    _copy(file, copy := Path(mkdtemp(dir=scratch_folder()), file.name))
    connect(Address.of_file(copy)).migrate()
    _relocate(copy, file.with_name(ARTIFACTS))
    return Address.of_file(copy)


def _relocate(file: Path, root: Path) -> None:
    """Point the paths under the store's recorded artifact root at `root`, and record that."""
    if (old_root := _recorded_root(file)) == str(root):
        return
    # How Sommelier and MLflow write a folder, on whichever system it was.
    path = "/" + old_root.replace("\\", "/").lstrip("/")
    spellings = {old_root, *(f"file://{each}" for each in (path, quote(path), quote(path, "/:")))}
    with _open(file) as database, database:
        database.execute("BEGIN IMMEDIATE")
        for table, column in PATH_COLUMNS:
            database.executemany(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                [{"old": f"{old}/", "new": f"{root.as_uri()}/"} for old in spellings],
            )
        database.execute("DROP TABLE IF EXISTS sommelier_home")
        database.execute("CREATE TABLE sommelier_home AS SELECT ? AS artifact_root", [str(root)])
