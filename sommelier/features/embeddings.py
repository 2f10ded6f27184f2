"""Sentence embeddings from a pretrained transformer."""

from pathlib import Path
from typing import Any, Self

from sommelier.encoders.base import POOLINGS, Encoder, Floats
from sommelier.encoders.files import ModelFiles, require_extra
from sommelier.encoders.model_config import encoder_settings, is_default_model
from sommelier.encoders.onnx_encoder import OnnxEncoder
from sommelier.encoders.vector_cache import encode_once
from sommelier.features.base import Extractor
from sommelier.support.constraints import Constraints, at_least, one_of


class Embeddings(Extractor):
    """One vector per text, from a Hugging Face model.

    Fitting learns nothing: it loads the model, which the extractor then carries with it.

    Parameters
    ----------
    model : a name on Hugging Face, or a folder.
    file : the ONNX export inside it. None looks for one that gives token vectors, and otherwise
        uses PyTorch. The default model runs in 8-bit integers unless its file is named.
    prefix : put before each text, in place of the model's default prompt.
    pooling : "mean", "cls", "max" or "lasttoken". "auto" takes the model's own.
    max_tokens : where texts are cut. None takes the model's own limit.
    """

    _parameter_constraints: Constraints = {
        "model": [str, Path],
        "file": [str, None],
        "prefix": [str],
        "pooling": one_of("auto", *POOLINGS),
        "max_tokens": [*at_least(3), None],
    }
    takes_tokens = False

    def __init__(
        self,
        *,
        model: str | Path = "Xenova/all-MiniLM-L6-v2",
        file: str | None = None,
        prefix: str = "",
        pooling: str = "auto",
        max_tokens: int | None = None,
    ) -> None:
        self.model = model
        self.file = file
        self.prefix = prefix
        self.pooling = pooling
        self.max_tokens = max_tokens

    @property
    def signed(self) -> bool:
        return True

    def check(self) -> None:
        require_extra("embeddings", "features=embeddings", "huggingface_hub", "onnx")

    def inputs(self) -> list[Path]:
        """The model's files, downloaded first if need be."""
        self.check()
        return self._find()[0].paths

    def fit(self, texts: object, y: object = None) -> Self:
        self.fit_transform([])
        return self

    def _find(self) -> tuple[ModelFiles, Path | None, dict[str, Any]]:
        """The model's files, its ONNX export if it has one, and the encoder's settings."""
        files = ModelFiles(str(self.model), "features.embeddings.model")
        with files.refusing():
            settings = encoder_settings(files, self.pooling, self.prefix, self.max_tokens)
        names = [self.file] if self.file else ["onnx/model.onnx", "model.onnx"]
        export = next((path for name in names for path in files.find(name)), None)
        if not export:
            self._need_weights(files, f"it has no {names[0]}")
        elif not files.on_hub:  # they run if the export cannot, so a change to them counts
            files.find_weights()
        return files, export, settings

    def _need_weights(self, files: ModelFiles, reason: str) -> None:
        if self.file or not files.find_weights():
            raise files.refusal(
                reason + ("" if self.file else ", and it has no model.safetensors"),
                f"Check {files.key}, and set features.embeddings.file to a usable ONNX export.",
            )
        require_extra("transformer", f"The model {self.model} runs on PyTorch ({reason}), so it")

    def _fit_transform(self, texts: list[str]) -> Floats:
        self.encoder_ = self._load(*self._find())
        return self._transform(texts)

    def _transform(self, texts: list[str]) -> Floats:
        require_extra(self.encoder_.extra, "features=embeddings")
        return encode_once(
            self.encoder_, [(self.prefix or self.encoder_.prompt) + t for t in texts]
        )

    def _names(self) -> list[str]:
        return [f"dimension {at}" for at in range(self.encoder_.dimensions)]

    def _load(self, files: ModelFiles, export: Path | None, settings: dict[str, Any]) -> Encoder:
        if export:
            try:
                return self._load_export(files, export.read_bytes(), settings)
            except Exception as error:  # the libraries' errors share no narrower class
                self._need_weights(files, f"{export.name} cannot be run: {error}")
        from sommelier.encoders.torch_encoder import TorchEncoder, network_files, read_pretrained

        with files.refusing():
            network, tokenizer = read_pretrained(files.folder)
            return TorchEncoder(files=network_files(network), tokenizer=tokenizer, **settings)

    def _load_export(self, files: ModelFiles, graph: bytes, settings: dict[str, Any]) -> Encoder:
        # Other models have not been checked to classify as well after rounding.
        if self.file is None and is_default_model(files):
            from sommelier.encoders.int8 import quantised

            graph = quantised(graph)
        tokenizer = (files.folder / "tokenizer.json").read_bytes()
        encoder = OnnxEncoder(graph=graph, tokenizer=tokenizer, **settings)
        words = files.config("config.json").get("vocab_size")
        if encoder.output_name == "logits" or encoder.dimensions == words:
            raise ValueError("it gives logits, not token vectors")
        return encoder
