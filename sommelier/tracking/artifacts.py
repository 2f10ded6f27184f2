"""Reading a run's files, wherever the store keeps them."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path, PurePosixPath

from sommelier.tracking.address import Address
from sommelier.tracking.guard import guarded


@functools.cache
def scratch_folder() -> Path:
    """A private folder that lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="sommelier-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def local_path(address: Address, artifact_uri: str, name: str) -> Path:
    """The artifact `name` of the run whose files are at `artifact_uri`, fetched if need be."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
    from mlflow.utils.file_utils import local_file_uri_to_path

    if artifact_uri.startswith(("file:", "/")):
        path = Path(local_file_uri_to_path(artifact_uri), name)
        if path.exists():
            return path
    else:
        with guarded(address):
            # The client caches repositories by run id, which a store shares with its copies.
            repository = get_artifact_repository(artifact_uri, tracking_uri=address.uri)
            parent = PurePosixPath(name).parent
            listed = repository.list_artifacts(str(parent) if parent.name else None)
            if any(file.path == name for file in listed):
                target = tempfile.mkdtemp(dir=scratch_folder())
                return Path(repository.download_artifacts(name, target))
    raise FileNotFoundError(f"There is no {name} in {artifact_uri}.")
