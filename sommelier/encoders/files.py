"""Finding a Hugging Face model's files on disk or on the hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sommelier.errors import SommelierError
from sommelier.support import progress

EXTRAS = {
    "embeddings": ("onnxruntime", "tokenizers"),
    "transformer": ("safetensors", "tokenizers", "torch", "transformers"),
}
_CONFIGS = ("config.json", "tokenizer_config.json", "tokenizer.json")
_VOCABULARIES = ("vocab.*", "merges.txt", "*.model", "special_tokens_map.json", "added_tokens.json")
_WEIGHTS = (
    ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin", "pytorch_model-*-of-*.bin", "pytorch_model.bin.index.json"),
)
_POSITIONS_FROM_TWO = {"camembert", "mpnet", "roberta", "xlm-roberta"}
_DEFAULT_TOKEN_LIMIT = 512


def require_extra(extra: str, user: str, *also: str) -> None:
    if missing := [name for name in (*EXTRAS[extra], *also) if find_spec(name) is None]:
        raise SommelierError(
            f"{user} needs {', '.join(missing)}. In Sommelier's folder, run: "
            f'pip install ".[{extra}]"'
        )


@dataclass
class ModelFiles:
    """The model that the setting `key` names. A file is downloaded when first asked for.

    `paths` lists the files found so far. `verified` says that a file not found is one that the
    model lacks, rather than one that a download never reached.
    """

    name: str
    key: str
    paths: list[Path] = field(default_factory=list)
    verified: bool = True

    def __post_init__(self) -> None:
        self.folder = Path(self.name).expanduser()
        self.on_hub = not self.folder.is_dir()
        self.find(*_CONFIGS)

    def find(self, *patterns: str) -> list[Path]:
        if self.on_hub:
            self._download(list(patterns))
        found = [path for each in patterns for path in sorted(self.folder.glob(each))]
        self.paths += [path for path in found if path not in self.paths]
        return found

    def find_weights(self) -> list[Path]:
        """What PyTorch needs, with safetensors before the older format."""
        for patterns in _WEIGHTS:
            if found := self.find(*patterns):
                self.find(*_VOCABULARIES)
                return found
        return []

    def config(self, name: str) -> Any:
        """A JSON file's content, or an empty dict if there is no such file."""
        return json.loads(found[0].read_bytes()) if (found := self.find(name)) else {}

    def token_limit(self) -> int:
        """The longest text that the network can read."""
        config = self.config("config.json")
        positions = config.get("max_position_embeddings", 0)
        positions -= 2 * (config.get("model_type") in _POSITIONS_FROM_TWO)
        limits = [positions, self.config("tokenizer_config.json").get("model_max_length") or 0]
        # Configs write "no limit" as -1 or as 1e30.
        return int(min((n for n in limits if 0 < n < 1e9), default=_DEFAULT_TOKEN_LIMIT))

    def refusal(self, cause: object, cure: str = "") -> SommelierError:
        line, cure = " ".join(str(cause).split()), cure or f"Set {self.key} to another model."
        return SommelierError(f"Cannot use the model {self.name}: {line.rstrip('.')}. {cure}")

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Turn any error in loading the model into a refusal."""
        try:
            yield
        except SommelierError:
            raise
        except Exception as error:  # the libraries' errors share no narrower class
            raise self.refusal(error) from error

    def _download(self, patterns: list[str]) -> None:
        import huggingface_hub as hub

        snapshot: Any = partial(hub.snapshot_download, self.name, allow_patterns=patterns)
        # With the model's list of files at hand, the hub's client refuses half a snapshot.
        with suppress(OSError, ValueError, hub.errors.CachedRepoTreeNotFoundError):
            if not self.verified or hub.get_cached_repo_tree(self.name):
                self.folder = Path(snapshot(local_files_only=True))
                return
        try:
            with progress.task(f"Downloading {self.name}"), hub.utils.disable_progress_bars():
                self.folder, self.verified = Path(snapshot()), False
        except Exception as error:  # the hub's errors and its HTTP client's share no narrower class
            raise self.refusal(
                f"{self.name} is no folder, and downloading it from Hugging Face failed ({error})",
                f"Check the name and the network, or set {self.key} to a folder that holds it.",
            ) from error
        with suppress(hub.errors.CachedRepoTreeNotFoundError):
            self.verified = bool(hub.get_cached_repo_tree(self.name))
