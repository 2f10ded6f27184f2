"""Finding a Hugging Face model on disk or on the hub, and reading how it wants to be used."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sommelier.errors import SommelierError
from sommelier.features.encoder import POOLINGS, Encoder
from sommelier.support import progress

TOKENIZER = "tokenizer.json"
MODULES = "modules.json"
POOLING = "1_Pooling/config.json"
LIMITS = {
    "sentence_bert_config.json": "max_seq_length",
    "tokenizer_config.json": "model_max_length",
    "config.json": "max_position_embeddings",
}
CONFIGS = [MODULES, POOLING, *LIMITS]
DEFAULT_LIMIT = 512
_POOLING_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    graph: str

    def missing(self) -> list[str]:
        return [name for name in (self.graph, TOKENIZER) if not (self.folder / name).is_file()]

    def paths(self) -> list[Path]:
        paths = [self.folder / name for name in (self.graph, TOKENIZER, *CONFIGS)]
        return [path for path in paths if path.is_file()]

    def config(self, name: str) -> Any:
        path = self.folder / name
        return json.loads(path.read_bytes()) if path.is_file() else {}


def find_model(model: str, graph: str) -> ModelFiles:
    folder = Path(model).expanduser()
    files = ModelFiles(folder, graph) if folder.is_dir() else _from_hub(model, graph)
    if files.missing():
        raise SommelierError(
            f"The model {model} has no {' and no '.join(files.missing())}. Set "
            "features.embeddings.model to a model with an ONNX export, and "
            "features.embeddings.file to the export's place in it."
        )
    return files


def load_encoder(files: ModelFiles) -> Encoder:
    """Without a sentence-transformers config, tokens are averaged and the result normalised."""
    try:
        modules = {module["type"].rpartition(".")[2] for module in files.config(MODULES)}
        if others := modules - {"Transformer", "Pooling", "Normalize"}:
            raise ValueError(f"its {', '.join(sorted(others))} layer is not supported")
        limits = [files.config(name).get(key) for name, key in LIMITS.items()]
        return Encoder(
            graph=(files.folder / files.graph).read_bytes(),
            tokenizer=(files.folder / TOKENIZER).read_text(encoding="utf-8"),
            max_tokens=int(min(filter(None, limits), default=DEFAULT_LIMIT)),
            pooling=_pooling(files.config(POOLING)),
            normalise=not modules or "Normalize" in modules,
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise SommelierError(
            f"Cannot use {files.graph} in {files.folder}: {error}. Set features.embeddings.model "
            "to a sentence embedding model whose ONNX export is a single file."
        ) from error


def _pooling(config: dict[str, Any]) -> str:
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    modes = [_POOLING_FLAGS.get(flag, flag) for flag in flags if flag != "include_prompt"]
    mode = str(config.get("pooling_mode") or "+".join(modes) or "mean")
    if mode not in POOLINGS:
        raise ValueError(f"its pooling, {mode}, is not one of {', '.join(POOLINGS)}")
    return mode


def _from_hub(model: str, graph: str) -> ModelFiles:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    def snapshot(offline: bool) -> ModelFiles:
        names = [graph, TOKENIZER, *CONFIGS]
        folder = snapshot_download(model, allow_patterns=names, local_files_only=offline)
        return ModelFiles(Path(str(folder)), graph)

    with suppress(OSError, ValueError):
        if not (files := snapshot(offline=True)).missing():
            return files
    try:
        with progress.task(f"Downloading {model}"), disable_progress_bars():
            return snapshot(offline=False)
    except Exception as error:  # the hub's errors and its HTTP client's share no narrower class
        raise SommelierError(
            f"{model} is no folder, and downloading it from Hugging Face failed. Check the name "
            "and the network, or set features.embeddings.model to a folder that holds the model. "
            f"The cause: {' '.join(str(error).split())}"
        ) from error
