"""Where the data that a stored run read is now, and whether it has changed since."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.data.sources import data_digest
from sommelier.tables.files import files_of
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

if TYPE_CHECKING:
    from sommelier.tracking.store import Store

DATA_PATHS = ("data.path", "data.validation_path", "data.test_path")  # in the order of the digest


def possible_places(path: Path, store: "Store") -> Iterator[Path]:
    """Where a recorded file, folder or glob may be now, the likeliest place first.

    That is where it was or, if the project has moved, under the store's or the working folder.
    """
    yield path
    beside_store = [store.address.file.parent] if store.address.file else []
    for old_folder in reversed(path.parents):
        tail = path.relative_to(old_folder)
        yield from (folder / tail for folder in [*beside_store, Path.cwd()])


def find_data(run: StoredRun, store: "Store") -> dict[str, Path | None]:
    """For each of the run's data settings, where its files are now. None if they are gone."""
    return {
        setting: next(filter(files_of, possible_places(Path(path), store)), None)
        for setting in DATA_PATHS
        if (path := run.params.get(setting, "null")) != "null"
    }


def data_change(run: StoredRun, store: "Store") -> str | None:
    """A sentence if the run's data files are there, but no longer hold what it read."""
    found = find_data(run, store)
    paths = list(filter(None, found.values()))
    if not paths or len(paths) < len(found):
        return None
    with suppress(OSError):
        if run.tags.get(schema.DATA_HASH_TAG) not in (data_digest(paths), None):
            return (
                f"The data changed after this run: {' or '.join(map(str, paths))} is not what it "
                "was then. To learn from the new rows, run it again."
            )
    return None
