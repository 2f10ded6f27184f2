"""A model's folder: a manifest with checksums, and the parts that it names."""

import hashlib
import io
import json
import pickle
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from sommelier import __version__
from sommelier.errors import SommelierError
from sommelier.prediction.model import Model, missing_package
from sommelier.saving import requirements
from sommelier.saving.state import Decoder, Encoder, Parts
from sommelier.support.digests import digest, file_digest

FORMAT = 3
DATA = "data"
MANIFEST = "manifest.json"
ARRAYS = "arrays.npz"
VOCABULARIES = "vocabularies.json"
_CURE = "Put a backup in its place, or repeat the run with rerun=true."


def write(model: Model, folder: Path) -> list[str]:
    """Write the model's `data` folder, and return the pinned requirements of loading it."""
    encoder, data = Encoder(), folder / DATA
    tree, parts = encoder.encode(model), encoder.parts
    data.mkdir(parents=True)
    np.savez(data / ARRAYS, allow_pickle=False, **parts.arrays)
    words = json.dumps(parts.vocabularies).encode()
    for name, content in (parts.files | {VOCABULARIES: words}).items():
        (data / name).write_bytes(content)
    pins = requirements.pinned_requirements(encoder.modules)
    manifest = {
        "format": FORMAT,
        "made_by": f"sommelier {__version__}",
        "runs_code": any(name.endswith(".pkl") for name in parts.files),
        "requirements": pins,
        "sha256": {path.name: file_digest(path, 64) for path in sorted(data.iterdir())},
        "model": tree,
    }
    (data / MANIFEST).write_text(json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1))
    return pins


def read(folder: Path) -> Model:
    try:
        if (folder / DATA / MANIFEST).is_file():
            return _read(folder / DATA)
        if (pickled := folder / DATA / "classifier.pkl").is_file():  # format 1
            return Model(**vars(pickle.loads(pickled.read_bytes())))
    except ModuleNotFoundError as error:
        raise missing_package(error) from error
    except (ImportError, AttributeError, EOFError, pickle.UnpicklingError) as error:
        raise SommelierError(
            f"The model in {folder} does not load here: {error}. Install the versions in its "
            "requirements.txt, or repeat the run with rerun=true."
        ) from error
    raise SommelierError(
        f"{folder} holds no Sommelier model: it has no {DATA}/{MANIFEST}. Name the folder that "
        "`sommelier export` wrote."
    )


def _read(data: Path) -> Model:
    try:
        manifest = json.loads((data / MANIFEST).read_bytes())
        intact = manifest.pop("checksum") == _checksum(manifest)
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise SommelierError(f"The model's {data / MANIFEST} is damaged. {_CURE}")
    if manifest["format"] > FORMAT:
        raise SommelierError(
            f"The model in {data.parent} has format {manifest['format']}, and this Sommelier "
            f"reads up to {FORMAT}. Upgrade Sommelier to load it."
        )
    files = {name: _checked(data / name, expected) for name, expected in manifest["sha256"].items()}
    if manifest["runs_code"]:
        _warn_of_other_versions(manifest["requirements"])
    with np.load(io.BytesIO(files.pop(ARRAYS)), allow_pickle=False) as arrays:
        parts = Parts(dict(arrays), json.loads(files.pop(VOCABULARIES)), files)
    return Decoder(parts, manifest["format"]).decode(manifest["model"])


def _checked(path: Path, expected: str) -> bytes:
    if not path.is_file():
        raise SommelierError(f"The model's {path} is missing. {_CURE}")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != expected:
        raise SommelierError(f"The model's {path} is damaged: its checksum is wrong. {_CURE}")
    return content


def _warn_of_other_versions(pins: list[str]) -> None:
    """Warn if a model's pickles were made with other versions of the libraries."""
    installed = {d.name.lower(): d.version.partition("+")[0] for d in metadata.distributions()}
    for name, _, version in (pin.partition("==") for pin in pins):
        if (here := installed.get(name.lower(), version)) != version:
            warnings.warn(
                f"The model's own components were saved with {name} {version}, and this is "
                f"{here}. If its answers look wrong, install the versions in its requirements.txt.",
                stacklevel=1,
            )


def _checksum(manifest: dict[str, Any]) -> str:
    return digest(json.dumps(manifest))  # as text, since the order of a tree's keys matters
