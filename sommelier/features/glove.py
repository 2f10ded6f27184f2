"""Pretrained word vectors."""

import hashlib
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.features.vector_file import check_vectors, read_vectors
from sommelier.features.word_vectors import WordVectors
from sommelier.support import cache, progress
from sommelier.support.constraints import setting, with_settings
from sommelier.support.downloads import downloading
from sommelier.text.corpus import Sequences

DEFAULT = "glove-wiki-gigaword-200"
URL = f"https://github.com/RaRe-Technologies/gensim-data/releases/download/{DEFAULT}/{DEFAULT}.gz"
MD5 = "59652db361b7a87ee73834a6c391dfc1"  # as gensim-data lists it
_CURE = (
    "Check the network, or set features.glove.path to a GloVe or word2vec file, such as "
    "glove.6B.200d.txt from https://nlp.stanford.edu/projects/glove/."
)


@with_settings
class Glove(WordVectors):
    """Vectors from a GloVe or word2vec file; without a path, from GloVe 6B 200d.

    Parameters
    ----------
    path : A text or binary file, plain, .gz or .zip. None downloads GloVe 6B 200d once.
    output : "clusters" gives 0 or 1 for each k-means cluster of words; "mean" the mean vector.
    clusters : The number of clusters.
    min_count : How often a word must occur in the training texts.
    tokens, min_tagged : Which tokens count, as in `WordExtractor`.
    random_state : The seed.

    Attributes
    ----------
    coverage_ : The share of the training texts' distinct words that the file has a vector for.
    """

    _option = "glove"
    path: str | Path | None = setting(None, [None, str, Path])

    def check(self) -> None:
        if self.path is not None:
            check_vectors(Path(self.path).expanduser())

    def _vectors(self, words: list[str], texts: Sequences) -> NDArray[np.float32]:
        path = _default_vectors() if self.path is None else Path(self.path).expanduser()
        vectors = read_vectors(path, words)
        covered = np.count_nonzero(vectors, axis=1) > 0
        if not covered.any():
            raise SommelierError(
                f"{path} has none of the {len(words):,} words of the training texts. "
                "Set features.glove.path to vectors for their language."
            )
        self.coverage_ = float(covered.mean())
        progress.note(
            f"{path.name} has vectors for {self.coverage_:.1%} of the {len(words):,} words of the "
            f"training texts, and for {covered[texts.ids].mean():.1%} of their occurrences."
        )
        return vectors


def _default_vectors() -> Path:
    """The file in gensim's data folder or, failing that, in the cache, downloaded once."""
    gensim_data = Path(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")).expanduser()
    if (path := gensim_data / DEFAULT / f"{DEFAULT}.gz").exists():
        return path
    path = cache.folder() / "downloads" / path.name
    with cache.exclusive(DEFAULT):
        if not path.exists():
            with downloading("GloVe 6B 200d", URL, path.parent, _CURE) as file:
                if hashlib.md5(file.read_bytes(), usedforsecurity=False).hexdigest() != MD5:
                    raise OSError("its checksum is wrong")
                file.replace(path)
    return path
