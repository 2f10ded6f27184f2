"""A run's files and its model's, wherever the store keeps them."""

import atexit
import functools
import json
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sommelier.tracking import mlflow_internals
from sommelier.tracking.address import Address
from sommelier.tracking.guard import TRANSFER, connected, explained, quiet
from sommelier.tracking.reader import Reader
from sommelier.tracking.schema import CHECKSUMS, MODEL


@functools.cache
def scratch_folder() -> Path:
    """A private folder that lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="sommelier-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def checksums(folder: Path) -> dict[str, list[int]]:
    return {path.relative_to(folder).as_posix(): _checksum(path) for path in _files(folder)}


def upload(
    address: Address, folder: Path, artifact_uri: str, patience: Mapping[str, str] = TRANSFER
) -> None:
    if not (target := _local_folder(artifact_uri)):
        with _repository(address, artifact_uri, patience) as repository:
            repository.log_artifacts(str(folder))
        return
    with explained(address):
        for file in _files(folder):  # not copytree, which gives folders the staging's permissions
            copy = target / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def fetch(address: Address, artifact_uri: str, name: str = "") -> Path | None:
    """The local path of a file or folder, downloaded if need be. None if there is none."""
    if folder := _local_folder(artifact_uri):
        return folder / name if (folder / name).exists() else None
    with _repository(address, artifact_uri) as repository:
        parent = PurePosixPath(name).parent
        listed = repository.list_artifacts(str(parent) if parent.name else None)
        if not any(file.path == name or not name for file in listed):
            return None
        return Path(repository.download_artifacts(name, tempfile.mkdtemp(dir=scratch_folder())))


def fetch_model(address: Address, uri: str) -> Path | None:
    """The local folder of a logged or registered model, named by a `models:/` URI."""
    with connected(address) as client:
        location = mlflow_internals.model_location(client, uri)
    return fetch(address, location) if location else None


@dataclass(frozen=True)
class RunFiles:
    reader: Reader
    run_id: str
    artifact_uri: str

    def path(self, name: str) -> Path:
        """The local path of a file or folder, fetched if need be. `model` is the run's model."""
        found = fetch(self.reader.address, self.artifact_uri, name)
        top, _, rest = name.partition("/")
        if not found and top == MODEL and (model := self.reader.model(self.run_id)):
            found = fetch(self.reader.address, model.artifact_uri, rest)
        if not found:
            raise FileNotFoundError(f"There is no {name} in {self.artifact_uri}.")
        return found

    def are_intact(self) -> bool:
        """Local files are judged by their checksums, and remote ones by their sizes."""
        try:
            expected = dict(json.loads(self.path(CHECKSUMS).read_bytes()))
            places = {"": self.artifact_uri}
            if model := self.reader.model(self.run_id):
                places[f"{MODEL}/"] = model.artifact_uri
            found = {
                prefix + name: marks
                for prefix, uri in places.items()
                for name, marks in self._marks(uri).items()
            }
        except (OSError, json.JSONDecodeError, UnicodeDecodeError):
            return False
        return all(
            found.get(name) in (marks, marks[:1], [None]) for name, marks in expected.items()
        )

    def _marks(self, uri: str) -> dict[str, list]:
        if folder := _local_folder(uri):
            return checksums(folder)

        def sizes(parent: str | None) -> Iterator[tuple[str, list]]:
            for file in repository.list_artifacts(parent):
                yield from sizes(file.path) if file.is_dir else [(file.path, [file.file_size])]

        with _repository(self.reader.address, uri) as repository:
            return dict(sizes(None))


@contextmanager
def _repository(
    address: Address, artifact_uri: str, patience: Mapping[str, str] = TRANSFER
) -> Iterator[Any]:
    is_elsewhere = "://" in artifact_uri and not artifact_uri.startswith(("file", "mlflow-"))
    with quiet(patience), explained(Address(artifact_uri) if is_elsewhere else address):
        yield mlflow_internals.repository(artifact_uri, address.uri)


def _local_folder(uri: str) -> Path | None:
    if uri.startswith("file:"):
        parts = urlsplit(uri)
        return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path))
    return Path(uri) if Path(uri).is_absolute() else None


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _checksum(path: Path) -> list[int]:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return [file.tell(), crc]
