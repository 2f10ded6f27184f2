"""From one vector per word to one row per text."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.features.counts import count_ids
from sommelier.features.vocabulary import Vocabulary, WordExtractor, as_corpus
from sommelier.support import progress
from sommelier.support.constraints import COUNT, SEED, one_of, setting, with_settings
from sommelier.support.parallel import single_threaded_blas
from sommelier.text.corpus import Sequences

TOP_WORDS = 30


@with_settings
class WordVectors(WordExtractor):
    """Which k-means clusters of words a text touches, or the mean of its words' vectors."""

    _option: ClassVar[str]
    output: str = setting("clusters", one_of("clusters", "mean"))
    clusters: int = setting(100, COUNT)
    min_count: int = setting(1, COUNT)
    random_state: int | None = setting(None, SEED)

    @property
    def signed(self) -> bool:
        return self.output == "mean"

    def describe(self) -> pd.DataFrame:
        """The size and the commonest words of each cluster. Empty for mean vectors."""
        rows = [(at, size, " ".join(top)) for at, (size, top) in enumerate(self.members_)]
        return pd.DataFrame(rows, columns=["cluster", "size", "words"])

    @abstractmethod
    def _vectors(self, words: list[str], texts: Sequences) -> NDArray[np.float32]:
        """A row for each word; zeros where it has no vector."""

    def _fit_transform(self, texts: list[str]) -> NDArray[np.float32]:
        corpus = as_corpus(texts)
        self.vocabulary_ = Vocabulary(self.tokens, self.min_tagged).fit(corpus)
        kept = np.bincount(self.vocabulary_.encode(corpus).ids) >= self.min_count
        if not kept.any():
            raise SommelierError(
                f"No word occurs {self.min_count} times in the training texts. "
                f"Lower features.{self._option}.min_count, or use more texts."
            )
        self.vocabulary_.keep(kept)
        encoded = self.vocabulary_.encode(corpus).known()
        vectors = self._vectors(self.vocabulary_.words, encoded)
        self.members_: list[tuple[int, list[str]]] = []
        if self.output == "mean":
            known = np.count_nonzero(vectors, axis=1) > 0
            self.vocabulary_.keep(known)
            self.vectors_ = vectors[known]
        else:
            self.labels_ = self._cluster(vectors)
            self.members_ = self._members(np.bincount(encoded.ids))
        return self._transform(corpus)

    def _transform(self, texts: list[str]) -> NDArray[np.float32]:
        encoded = self.vocabulary_.encode(as_corpus(texts)).known()
        lengths = np.diff(encoded.offsets)
        if self.output == "mean":
            means = count_ids(encoded, len(self.vectors_)) @ self.vectors_
            means /= np.maximum(lengths, 1).astype(np.float32)[:, None]
            return means
        touched = np.zeros((len(texts), self.clusters), np.float32)
        touched[np.repeat(np.arange(len(texts)), lengths), self.labels_[encoded.ids]] = 1
        return touched

    def _names(self) -> list[str]:
        if self.output == "mean":
            return [f"dimension {at}" for at in range(self.vectors_.shape[1])]
        return [f"cluster {at} ({' '.join(top[:3])})" for at, (_, top) in enumerate(self.members_)]

    def _cluster(self, vectors: NDArray[np.float32]) -> NDArray[np.int32]:
        from sklearn.cluster import KMeans

        distinct = len({vector.tobytes() for vector in vectors})
        if distinct < self.clusters:
            raise SommelierError(
                f"The training texts give {distinct} different word vectors, too few for "
                f"{self.clusters} clusters. Lower features.{self._option}.clusters, or set "
                f"features.{self._option}.output=mean."
            )
        with progress.task("Clustering words"), single_threaded_blas():
            k_means = KMeans(self.clusters, n_init=1, random_state=self.random_state)
            return k_means.fit_predict(vectors)

    def _members(self, occurrences: NDArray[np.int64]) -> list[tuple[int, list[str]]]:
        order = np.argsort(-occurrences, kind="stable")
        words = np.array(self.vocabulary_.words, dtype=object)[order]
        clusters = [words[self.labels_[order] == cluster] for cluster in range(self.clusters)]
        return [(len(members), list(members[:TOP_WORDS])) for members in clusters]
