"""Extractors: scikit-learn transformers that turn texts or columns into a matrix."""

from importlib import import_module
from typing import Any

# Imported on first use, so that each extractor loads only the libraries that it needs.
_MODULES = {
    "BagOfWords": "bow",
    "CharNGrams": "chars",
    "Columns": "columns",
    "Embeddings": "embeddings",
    "Glove": "glove",
    "Length": "length",
    "Tfidf": "tfidf",
    "Topics": "lda",
    "Word2Vec": "w2v",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
