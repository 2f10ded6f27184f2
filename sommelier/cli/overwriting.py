"""The files that no output option may replace."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.errors import SommelierError

if TYPE_CHECKING:
    from sommelier.tracking.store import Store


def check_replaceable(outputs: Mapping[str, Path], store: "Store") -> None:
    """Refuse the store's own files, and any file that one of its runs has read."""
    existing = {flag: path for flag, path in outputs.items() if path.is_file()}
    if not existing:
        return
    artifacts, sources = store.address.artifact_root, list(_sources(store))
    for flag, path in existing.items():
        is_artifact = artifacts and path.resolve().is_relative_to(artifacts.resolve())
        if is_artifact or _is_same(path, store.address.file):
            raise SommelierError(f"{path} is part of the run store. Give {flag} another name.")
        for setting, source in sources:
            if _is_same(path, source):
                raise SommelierError(
                    f"{path} is the {setting} of a run, and {flag} would overwrite it. "
                    f"Give {flag} another name."
                )


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and other.is_file() and path.samefile(other)


def _sources(store: "Store") -> Iterator[tuple[str, Path]]:
    runs = [run for name in store.experiments() for run in store.runs(name)]
    settings = {each for run in runs for each in run.params.items() if each[0].endswith("path")}
    # Paths are stored as typed, most likely in this folder or in the store's.
    folders = [Path.cwd(), *([store.address.file.parent] if store.address.file else [])]
    for setting, typed in sorted(settings):
        for folder in folders:
            yield setting, folder / Path(typed).expanduser()
