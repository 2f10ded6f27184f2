"""The encoders that `model.embeddings=auto` takes, by the language of the texts."""

import re

import numpy as np

from sommelier.encoders.files import ModelFiles
from sommelier.features.embeddings import Embeddings

ENGLISH = {
    "minilm": Embeddings(max_tokens=128),
    "e5": Embeddings(
        model="intfloat/e5-small-v2", prefix="query: ", layers="inner", max_tokens=256
    ),
}
MULTILINGUAL = {
    "multilingual": Embeddings(
        model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        layers="inner",
        max_tokens=256,
    )
}
_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 1_000


def encoders_for(texts: list[str]) -> dict[str, Embeddings]:
    """A table that mixes English with other languages gets the encoders for both."""
    share = english_share(texts)
    return (ENGLISH if share > 0.25 else {}) | (MULTILINGUAL if share < 0.85 else {})


def english_share(texts: list[str]) -> float:
    """The share of texts that have most of their letters in words of an English vocabulary."""
    files = ModelFiles(str(ENGLISH["minilm"].model), "model.embeddings")
    known = set(filter(str.isascii, files.config("tokenizer.json")["model"]["vocab"]))
    english = [
        sum(len(word) for word in words if word in known) > 0.5 * sum(map(len, words))
        for text in texts[:: 1 + len(texts) // _SAMPLE]
        if (words := _WORD.findall(text[:1000].lower()))
    ]
    return float(np.mean(english)) if english else 1.0
