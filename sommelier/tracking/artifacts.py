"""A run's files and its model's, wherever the store keeps them."""

import atexit
import functools
import json
import shutil
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sommelier.tracking.address import Address
from sommelier.tracking.connection import TRANSFER, connect
from sommelier.tracking.schema import CHECKSUMS, MODEL


@functools.cache
def scratch_folder() -> Path:
    """A private folder that lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="sommelier-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def checksums(folder: Path) -> dict[str, list[int]]:
    """The size and CRC-32 of each file at any depth."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): _checksum(path) for path in files}


def fetch(address: Address, artifact_uri: str, name: str = "") -> Path | None:
    """The local path of a file or folder, downloaded if need be. None if there is none."""
    if folder := _local_folder(artifact_uri):
        return folder / name if (folder / name).exists() else None
    client = connect(address, TRANSFER)
    if any(Path(file).is_relative_to(name) for file in client.file_sizes(artifact_uri)):
        return client.download(artifact_uri, name, tempfile.mkdtemp(dir=scratch_folder()))
    return None


@dataclass(frozen=True)
class RunFiles:
    address: Address
    run_id: str
    artifact_uri: str

    def path(self, name: str) -> Path:
        """The local path of a file or folder, fetched if need be. `model` is the run's model."""
        found = fetch(self.address, self.artifact_uri, name)
        top, _, rest = name.partition("/")
        if not found and top == MODEL and (model := connect(self.address).model(self.run_id)):
            found = fetch(self.address, model.artifact_uri, rest)
        if not found:
            raise FileNotFoundError(f"There is no {name} in {self.artifact_uri}.")
        return found

    def are_intact(self) -> bool:
        """Local files are judged by their checksums, and remote ones by their sizes."""
        try:
            expected = dict(json.loads(self.path(CHECKSUMS).read_bytes()))
            found = self._marks(self.artifact_uri)
            if model := connect(self.address).model(self.run_id):
                found |= {f"{MODEL}/{k}": v for k, v in self._marks(model.artifact_uri).items()}
        except (OSError, json.JSONDecodeError, UnicodeDecodeError):
            return False
        return all(
            found.get(name) in (marks, marks[:1], [None]) for name, marks in expected.items()
        )

    def _marks(self, uri: str) -> dict[str, list]:
        if folder := _local_folder(uri):
            return checksums(folder)
        return {name: [size] for name, size in connect(self.address).file_sizes(uri).items()}


def _local_folder(uri: str) -> Path | None:
    if uri.startswith("file:"):
        parts = urlsplit(uri)
        return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path))
    return Path(uri) if Path(uri).is_absolute() else None


def _checksum(path: Path) -> list[int]:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return [file.tell(), crc]
