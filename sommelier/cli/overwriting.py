"""The files that no output option may replace."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path

from sommelier.comparison.run_data import possible_places
from sommelier.errors import SommelierError
from sommelier.support.digests import file_digest
from sommelier.tables.files import files_of
from sommelier.tracking.schema import DATA_HASH_TAG
from sommelier.tracking.store import Store


def check_replaceable(
    outputs: Mapping[str, Path], store: Store | None, data_hash: str | None = None
) -> None:
    """Refuse one file named twice, the store's own files, and any file that a run has read.

    `data_hash` is that of the training data of a model that is used without its store.
    """
    for (flag, path), (other_flag, other) in combinations(outputs.items(), 2):
        if path.resolve() == other.resolve() or _is_same(path, other):
            raise SommelierError(f"{flag} and {other_flag} both name {path}. Give each its own.")
    for flag, path in outputs.items():
        if path.is_file() and (role := next(_roles(path.resolve(), store, data_hash), None)):
            raise SommelierError(
                f"{path} is {role}, and {flag} would overwrite it. Give {flag} another name."
            )


def _roles(file: Path, store: Store | None, data_hash: str | None) -> Iterator[str]:
    """What a file is in use as. Data is known by its content, or by where a run would seek it."""
    content = file_digest(file)
    if content == data_hash:
        yield "the model's training data"
    if not store:
        return
    database, artifacts = store.address.file, store.address.artifact_root
    if _is_same(file, database) or (artifacts and file.is_relative_to(artifacts.resolve())):
        yield "part of the run store"
    runs = [run for experiment in store.experiments() for run in store.runs(experiment)]
    if any(run.tags.get(DATA_HASH_TAG) == content for run in runs):
        yield "the data.path of a run"
    for setting, path in sorted({pair for run in runs for pair in run.params.items()}):
        if setting.endswith("path") and path != "null":
            places = possible_places(Path(path).expanduser(), database)
            if any(file.samefile(each) for place in places for each in files_of(place).values()):
                yield f"the {setting} of a run"


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and path.is_file() and other.is_file() and path.samefile(other)
