"""Sentence embeddings from a pretrained transformer."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.features.base import Extractor
from sommelier.features.embedding_files import find_model, load_encoder
from sommelier.features.embedding_store import EmbeddingStore
from sommelier.support import cache, progress
from sommelier.support.constraints import Constraints
from sommelier.support.parallel import pieces

EXTRA = ("huggingface_hub", "onnxruntime", "tokenizers")
SHARD = 2048
FEW = 32  # so few texts are quicker to encode than to look up


class Embeddings(Extractor):
    """One vector per text, from a Hugging Face model that has an ONNX export.

    Fitting learns nothing: it loads the model, which the extractor then carries with it.
    """

    _parameter_constraints: Constraints = {"model": [str, Path], "file": [str], "prefix": [str]}

    def __init__(
        self,
        *,
        model: str | Path = "Xenova/all-MiniLM-L6-v2",
        file: str = "onnx/model.onnx",
        prefix: str = "",
    ) -> None:
        self.model = model
        self.file = file
        self.prefix = prefix

    @property
    def signed(self) -> bool:
        return True

    def check(self) -> None:
        if missing := [name for name in EXTRA if find_spec(name) is None]:
            raise SommelierError(
                f"features=embeddings needs {', '.join(missing)}. In Sommelier's folder, run: "
                'pip install ".[embeddings]"'
            )

    def inputs(self) -> list[Path]:
        """The model's files, downloaded first if need be."""
        self.check()
        return find_model(str(self.model), self.file).paths()

    def fit(self, texts: object, y: object = None) -> "Embeddings":
        self.fit_transform([])
        return self

    def _fit_transform(self, texts: list[str]) -> NDArray[np.float32]:
        self.encoder_ = load_encoder(find_model(str(self.model), self.file))
        return self._transform(texts)

    def _transform(self, texts: list[str]) -> NDArray[np.float32]:
        self.check()
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        distinct = [self.prefix + text for text in rows]
        vectors = self.encoder_.encode(distinct) if len(rows) <= FEW else self._cached(distinct)
        return vectors[[rows[text] for text in texts]]

    def _names(self) -> list[str]:
        return [f"dimension {at}" for at in range(self.encoder_.dimensions)]

    def _cached(self, texts: list[str]) -> NDArray[np.float32]:
        key = self.encoder_.key()
        store = EmbeddingStore(key)
        vectors = np.empty((len(texts), self.encoder_.dimensions), np.float32)
        with cache.exclusive(key):
            missing = store.fill(texts, vectors)
            if not missing:
                return vectors
            missing.sort(key=lambda row: len(texts[row]))
            with progress.task("Embedding texts", len(missing)) as advance:
                for shard in pieces(len(missing), SHARD):
                    new = [texts[row] for row in missing[shard]]
                    vectors[missing[shard]] = encoded = self.encoder_.encode(new, advance)
                    store.add(new, encoded)
        return vectors
