"""Where the files that a stored run read are now, and whether they have changed since."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sommelier.data.sources import data_digest
from sommelier.tables.files import files_of
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

DATA_PATHS = ("data.path", "data.validation_path", "data.test_path")  # in the order of the digest


def possible_places(path: Path, store_file: Path | None = None) -> Iterator[Path]:
    """Where a recorded file, folder or glob may be now, the likeliest place first.

    That is where it was or, if the project has moved, at some ending of its path: under the store's
    folder or the working folder, or beside them.
    """
    yield path
    projects = [store_file.parent, Path.cwd()] if store_file else [Path.cwd()]
    for folder in [*projects, *(project.parent for project in projects)]:
        endings = (path.relative_to(old) for old in reversed(path.parents))
        yield from (folder / each for each in endings if not str(each).startswith("*"))


def find_data(settings: Mapping[str, str], store_file: Path | None = None) -> dict[str, Path]:
    """For each of a run's data settings, where its files are now; if nowhere, where they were."""
    paths = {key: Path(settings[key]) for key in DATA_PATHS if settings.get(key, "null") != "null"}
    return {
        key: next(filter(files_of, possible_places(path, store_file)), path)
        for key, path in paths.items()
    }


def data_change(run: StoredRun, store_file: Path | None) -> str | None:
    """A sentence if the run's data files are there, but no longer hold what it read."""
    paths, recorded = find_data(run.params, store_file).values(), run.tags.get(schema.DATA_HASH_TAG)
    with suppress(OSError):
        if paths and all(map(files_of, paths)) and recorded not in (data_digest(paths), None):
            return (
                f"The data changed after this run: {' or '.join(map(str, paths))} is not what it "
                "was then. To learn from the new rows, run it again."
            )
    return None
