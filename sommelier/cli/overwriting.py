"""The files that no output option may replace."""

import os
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.errors import SommelierError
from sommelier.support.digests import file_digest

if TYPE_CHECKING:
    from sommelier.tracking.store import Store


def check_replaceable(
    outputs: Mapping[str, Path], store: "Store | None", data_hash: str | None = None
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


def _roles(file: Path, store: "Store | None", data_hash: str | None) -> Iterator[str]:
    if data_hash and file_digest(file) == data_hash:
        yield "the model's training data"
    if store:
        artifacts = store.address.artifact_root
        is_artifact = artifacts and file.is_relative_to(artifacts.resolve())
        if is_artifact or _is_same(file, store.address.file):
            yield "part of the run store"
        yield from (f"the {setting} of a run" for setting in _settings_that_name(file, store))


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and path.is_file() and other.is_file() and path.samefile(other)


def _settings_that_name(file: Path, store: "Store") -> Iterator[str]:
    """The settings by which runs read this file, there or before it was moved or copied."""
    from sommelier.comparison.run_data import DATA_PATHS
    from sommelier.data.sources import data_digest
    from sommelier.tables.files import files_of
    from sommelier.tracking.schema import DATA_HASH_TAG

    def is_among(place: Path) -> bool:
        return any(map(file.samefile, files_of(place).values()))

    project = store.address.file.parent.resolve() if store.address.file else Path.cwd()
    own_digest = file_digest(file)
    for data_hash, settings in {
        (run.tags.get(DATA_HASH_TAG), tuple(sorted(_paths(run.params).items())))
        for experiment in store.experiments()
        for run in store.runs(experiment)
    }:
        if data_hash == own_digest:
            yield "data.path"
        for setting, path in settings:
            if any(map(is_among, _places(path, project))):
                yield setting
        # Several files have one digest, so they are sought together, in each folder above this one.
        data = {name: dict(settings)[name] for name in DATA_PATHS if name in dict(settings)}
        if data and all(path.is_absolute() for path in data.values()):
            common = os.path.commonpath([path.parent for path in data.values()])
            for folder in file.parents:
                moved = {name: folder / path.relative_to(common) for name, path in data.items()}
                near = {n: p for n, p in moved.items() if not p.is_dir() or p in file.parents}
                names = [name for name, place in near.items() if is_among(place)]
                if names and data_digest(moved.values()) == data_hash:
                    yield names[0]


def _paths(params: Mapping[str, str]) -> dict[str, Path]:
    typed = {name: value for name, value in params.items() if name.endswith("path")}
    return {name: Path(value).expanduser() for name, value in typed.items() if value != "null"}


def _places(path: Path, project: Path) -> Iterator[Path]:
    """Where a recorded path may be now, even if its content has changed since."""
    yield from (project / path, Path.cwd() / path)
    if path.is_absolute() and not path.is_relative_to(project):
        tails = (path.relative_to(folder) for folder in path.parents)
        # A bare *.csv would claim every earlier output.
        yield from (project / tail for tail in tails if not str(tail).startswith("*"))
