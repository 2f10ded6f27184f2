"""Finding a Hugging Face model's files on disk or on the hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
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
        found = [path for path in found if path.is_file()]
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
        try:
            return json.loads(found[0].read_bytes()) if (found := self.find(name)) else {}
        except ValueError as error:
            raise self.refusal(f"its {name} is not JSON ({error})", "Fetch it again.") from None

    def token_limit(self) -> int:
        """The longest text that the network can read."""
        config = self.config("config.json")
        positions = config.get("max_position_embeddings", 0)
        positions -= 2 * (config.get("model_type") in _POSITIONS_FROM_TWO)
        limits = [positions, self.config("tokenizer_config.json").get("model_max_length") or 0]
        # Configs write "no limit" as -1 or as 1e30.
        return int(min((n for n in limits if 0 < n < 1e9), default=_DEFAULT_TOKEN_LIMIT))

    def refusal(self, cause: object, cure: str = "") -> SommelierError:
        cure = cure or f"Set {self.key} to another model."
        return SommelierError(f"Cannot use the model {self.name}: {_one_line(cause)}. {cure}")

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Turn any error in loading the model into a refusal."""
        try:
            yield
        except Exception as error:  # the libraries' errors share no narrower class
            raise self.refusal(error) from error

    def _download(self, patterns: list[str]) -> None:
        from huggingface_hub import get_cached_repo_tree, snapshot_download
        from huggingface_hub.errors import CachedRepoTreeNotFoundError
        from huggingface_hub.utils import disable_progress_bars

        def snapshot(offline: bool) -> Path:
            found = snapshot_download(self.name, allow_patterns=patterns, local_files_only=offline)
            return Path(str(found))

        def listed() -> bool:
            """With the model's list of files at hand, the hub's client refuses half a snapshot."""
            with suppress(CachedRepoTreeNotFoundError, ValueError):
                return bool(get_cached_repo_tree(self.name))
            return False

        with suppress(OSError, ValueError):
            if listed() or not self.verified:
                self.folder = snapshot(offline=True)
                return
        try:
            with progress.task(f"Downloading {self.name}"), disable_progress_bars():
                self.folder = snapshot(offline=False)
        except Exception as error:  # the hub's errors and its HTTP client's share no narrower class
            raise SommelierError(
                f"{self.name} is no folder, and downloading it from Hugging Face failed. Check the "
                f"name and the network, or set {self.key} to a folder that holds the model. "
                f"The cause: {_one_line(error)}"
            ) from error
        self.verified = listed()


def _one_line(cause: object) -> str:
    return " ".join(str(cause).split()).rstrip(".")
