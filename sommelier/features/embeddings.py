"""Sentence embeddings from a pretrained transformer."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from sommelier.features.base import Extractor
from sommelier.features.embedding_files import ModelFiles, require_extra
from sommelier.features.embedding_recipe import find_graph, is_default_model, read_recipe
from sommelier.features.embedding_store import EmbeddingStore
from sommelier.features.encoder import POOLINGS, BaseEncoder, Encoder, Floats
from sommelier.support import cache, progress
from sommelier.support.constraints import Constraints, at_least, one_of
from sommelier.support.parallel import pieces

SHARD = 2048
FEW = 32  # so few texts are quicker to encode than to look up


class Embeddings(Extractor):
    """One vector per text, from a Hugging Face model.

    Fitting learns nothing: it loads the model, which the extractor then carries with it.

    Parameters
    ----------
    model : a name on Hugging Face, or a folder.
    file : the ONNX export inside it. None looks for one, and otherwise uses PyTorch. The default
        model runs in 8-bit integers unless its file is named.
    prefix : put before each text, in place of the model's default prompt.
    pooling : "mean", "cls", "max" or "lasttoken". "auto" takes the model's own and refuses a
        model that names none, where "auto_or_mean" averages.
    max_tokens : where texts are cut. None takes the model's own limit.
    """

    _parameter_constraints: Constraints = {
        "model": [str, Path],
        "file": [str, None],
        "prefix": [str],
        "pooling": one_of("auto", "auto_or_mean", *POOLINGS),
        "max_tokens": [*at_least(3), None],
    }
    takes_tokens = False
    pooling = "auto_or_mean"
    max_tokens = None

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

    def _find(self) -> tuple[ModelFiles, str | None, dict[str, Any]]:
        files = ModelFiles(str(self.model), "features.embeddings.model")
        recipe = read_recipe(files, self.pooling, self.prefix, self.max_tokens)
        if not (graph := find_graph(files, self.file)):
            require_extra("transformer", f"{self.model} has no ONNX export, so it")
        return files, graph, recipe

    def _fit_transform(self, texts: list[str]) -> Floats:
        files, graph, recipe = self._find()
        try:
            self.encoder_ = self._load(files, graph, recipe)
        except Exception as error:  # the libraries' errors share no narrower class
            cause = f"{graph} cannot be run ({error})" if graph else error
            raise files.refusal(cause) from error
        return self._transform(texts)

    def _transform(self, texts: list[str]) -> Floats:
        require_extra(self.encoder_.extra, "features=embeddings")
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        distinct = [(self.prefix or self.encoder_.prompt) + text for text in rows]
        vectors = np.empty((len(rows), self.encoder_.dimensions), np.float32)
        if len(rows) <= FEW:
            vectors = self.encoder_.encode(distinct)
        elif cache.enabled():
            store = EmbeddingStore(self.encoder_.key())
            with cache.exclusive(store.key):
                if missing := store.fill(distinct, vectors):
                    self._encode(distinct, missing, vectors, store)
        else:
            self._encode(distinct, list(rows.values()), vectors)
        return vectors[[rows[text] for text in texts]]

    def _encode(
        self,
        texts: list[str],
        rows: list[int],
        vectors: Floats,
        store: EmbeddingStore | None = None,
    ) -> None:
        """Fill these rows of `vectors`, storing each shard as soon as it is done."""
        rows = sorted(rows, key=lambda row: len(texts[row]))
        with progress.task("Embedding texts", len(rows)) as advance:
            for shard in pieces(len(rows), SHARD):
                new = [texts[row] for row in rows[shard]]
                vectors[rows[shard]] = encoded = self.encoder_.encode(new, advance)
                if store:
                    store.add(new, encoded)

    def _names(self) -> list[str]:
        return [f"dimension {at}" for at in range(self.encoder_.dimensions)]

    def _load(self, files: ModelFiles, graph: str | None, recipe: dict[str, Any]) -> BaseEncoder:
        if graph:
            content = (files.folder / graph).read_bytes()
            # Other models have not been checked to classify as well after rounding.
            if self.file is None and is_default_model(files):
                from sommelier.features.encoder_int8 import quantised

                content = quantised(content)
            tokenizer = (files.folder / "tokenizer.json").read_bytes()
            return Encoder(graph=content, tokenizer=tokenizer, **recipe)
        from sommelier.features.encoder_torch import TorchEncoder, network_files, read_pretrained

        network, tokenizer = read_pretrained(files.folder)
        return TorchEncoder(files=network_files(network), tokenizer=tokenizer, **recipe)
