"""Sentence embeddings from a pretrained transformer."""

from pathlib import Path
from typing import Any

import numpy as np

from sommelier.encoders.base import POOLINGS, Encoder, Floats
from sommelier.encoders.files import ModelFiles, require_extra
from sommelier.encoders.model_config import MINILM, encoder_settings, is_default_model
from sommelier.encoders.onnx_encoder import OnnxEncoder
from sommelier.encoders.vector_cache import encode_once
from sommelier.errors import SommelierError
from sommelier.features.base import Extractor
from sommelier.support.constraints import at_least, one_of, setting, with_settings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_INNER_VARIANCES = np.array([2, 1, 1, 1, 0.7, 0.7])
"""The relative variances of an `InnerEncoder`'s six vectors."""


@with_settings
class Embeddings(Extractor):
    """One vector per text, from a Hugging Face model.

    Fitting loads the model, which the extractor then carries with it.

    Parameters
    ----------
    model : a name on Hugging Face, or a folder.
    file : the ONNX export inside it. None looks for one that gives token vectors, and otherwise
        uses PyTorch. The default model runs in 8-bit integers unless its file is named.
    prefix : put before each text, in place of the model's default prompt.
    pooling : "mean", "cls", "max" or "lasttoken". "auto" takes the model's own.
    max_tokens : where texts are cut. None takes the model's own limit.
    layers : "last", or "inner" to add five vectors from inner layers. That runs on PyTorch, and
        fitting learns to centre and scale each of the six.
    """

    takes_tokens = False
    caches_itself = True
    signed = True

    model: str | Path = setting(DEFAULT_MODEL, [str, Path])
    file: str | None = setting(None, [str, None])
    prefix: str = setting("", [str])
    pooling: str = setting("auto", one_of("auto", *POOLINGS))
    max_tokens: int | None = setting(None, [*at_least(3), None])
    layers: str = setting("last", one_of("last", "inner"))

    @property
    def top_columns(self) -> int:
        """How many of the first columns are from the top layers, which hold a text's meaning."""
        return self.encoder_.dimensions // (3 if self.layers == "inner" else 1)

    def check(self) -> None:
        if self.layers == "inner" and self.file:
            raise SommelierError(
                "An ONNX export has no inner layers to read. Set features.embeddings.file=null."
            )
        require_extra("embeddings", "features=embeddings", "huggingface_hub", "onnx")

    def inputs(self) -> list[Path]:
        """The model's files, downloaded first if need be."""
        self.check()
        return self._find()[0].paths

    def _find(self) -> tuple[ModelFiles, Path | None, dict[str, Any]]:
        """The model's files, its ONNX export if it has one, and the encoder's settings."""
        inner = self.layers == "inner"
        name = MINILM if inner and self.model == DEFAULT_MODEL else str(self.model)
        files = ModelFiles(name, "features.embeddings.model (or model.embeddings)")
        with files.refusing():
            settings = encoder_settings(files, self.pooling, self.prefix, self.max_tokens)
        if inner:
            self._need_weights(files, "its inner layers are to be read")
            return files, None, settings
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
        vectors = self._encoded(texts)
        if self.layers == "inner":
            seen = vectors if len(texts) else np.zeros((1, vectors.shape[1]), np.float32)
            variances = seen.var(axis=0).reshape(len(_INNER_VARIANCES), -1)
            wanted = _INNER_VARIANCES / _INNER_VARIANCES.sum()
            scales = np.sqrt(wanted / (variances.sum(axis=1) + 1e-6), dtype=np.float32)
            self.centre_, self.scales_ = seen.mean(axis=0), scales.repeat(variances.shape[1])
        return self._standardised(vectors)

    def _transform(self, texts: list[str]) -> Floats:
        require_extra(self.encoder_.extra, "features=embeddings")
        return self._standardised(self._encoded(texts))

    def _encoded(self, texts: list[str]) -> Floats:
        prompt = self.prefix or self.encoder_.prompt
        return encode_once(self.encoder_, [prompt + text for text in texts])

    def _standardised(self, vectors: Floats) -> Floats:
        return (vectors - self.centre_) * self.scales_ if self.layers == "inner" else vectors

    def _names(self) -> list[str]:
        return [f"dimension {at}" for at in range(self.encoder_.dimensions)]

    def _load(self, files: ModelFiles, export: Path | None, settings: dict[str, Any]) -> Encoder:
        if export:
            try:
                return self._load_export(files, export.read_bytes(), settings)
            except Exception as error:  # the libraries' errors share no narrower class
                self._need_weights(files, f"{export.name} cannot be run: {error}")
        from sommelier.encoders import torch_encoder as pytorch

        inner = self.layers == "inner"
        with files.refusing():
            network, tokenizer = pytorch.read_pretrained(files.folder)
            weights = pytorch.network_files(network, "bfloat16" if inner else "float32")
            kind = pytorch.InnerEncoder if inner else pytorch.TorchEncoder
            return kind(files=weights, tokenizer=tokenizer, **settings)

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
