"""Topic shares from latent Dirichlet allocation."""

from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.utils import check_random_state

from sommelier.errors import SommelierError
from sommelier.features.counts import text_frequency
from sommelier.features.vocabulary import Vocabulary, WordExtractor, as_corpus
from sommelier.support import progress
from sommelier.support.constraints import (
    BELOW_ONE,
    COUNT,
    POSITIVE,
    SEED,
    between,
    one_of,
    setting,
    with_settings,
)
from sommelier.support.parallel import pieces

TOP_WORDS = 15
BATCH = 20_000
UPDATES = 40


@with_settings
class Topics(WordExtractor):
    """The share of each topic in a text, by online variational Bayes (Hoffman et al. 2010).

    Parameters
    ----------
    topics : The number of topics.
    passes : Passes over the training texts. None makes enough for 40 updates.
    chunk : Texts for each update of the topics.
    iterations : The most iterations of inference for one text.
    alpha : The prior on a text's topics. None is the mean text length / topics, 0.5 at most.
    eta : The prior on a topic's words.
    min_share : Smaller shares become 0.
    min_df, max_df : The least number, and the largest share, of training texts that hold a word.
    tokens, min_tagged : Which tokens count, as in `WordExtractor`.
    random_state : The seed.
    """

    topics: int = setting(100, COUNT)
    passes: int | None = setting(None, [None, *COUNT])
    chunk: int = setting(2000, COUNT)
    iterations: int = setting(15, COUNT)
    alpha: float | None = setting(None, [None, *POSITIVE])
    eta: float = setting(0.05, POSITIVE)
    min_share: float = setting(0.0, BELOW_ONE)
    min_df: int = setting(2, COUNT)
    max_df: float = setting(1.0, between(0, 1, closed="right"))
    tokens: str = setting("all", one_of("all", "content"))
    random_state: int | None = setting(None, SEED)

    def describe(self) -> pd.DataFrame:
        """Each topic's share of the training words, and its likeliest words."""
        return self.summary_.copy()

    def _fit_transform(self, texts: list[str]) -> NDArray[np.float32]:
        from sommelier.features.lda_solver import train

        counts = self._choose_words(texts)
        passes = self.passes or ceil(UPDATES / ceil(len(texts) / self.chunk))
        self.alpha_ = self.alpha or _default_alpha(counts, self.topics)
        with progress.task("Learning topics", passes * len(texts)) as advance:
            self.word_weights_, expected = train(
                counts,
                check_random_state(self.random_state),
                advance,
                topics=self.topics,
                passes=passes,
                chunk=self.chunk,
                iterations=self.iterations,
                alpha=self.alpha_,
                eta=self.eta,
            )
        self.summary_ = self._summary(expected)
        return self._shares(counts)

    def _transform(self, texts: list[str]) -> NDArray[np.float32]:
        return self._shares(self.vocabulary_.count(as_corpus(texts)))

    def _names(self) -> list[str]:
        tops = self.summary_["words"]
        return [f"topic {topic} ({' '.join(top.split()[:3])})" for topic, top in enumerate(tops)]

    def _choose_words(self, texts: list[str]) -> csr_matrix:
        corpus = as_corpus(texts)
        self.vocabulary_ = Vocabulary(self.tokens, self.min_tagged).fit(corpus)
        counts = self.vocabulary_.count(corpus)
        frequency = text_frequency(counts)
        kept = (frequency >= self.min_df) & (frequency <= self.max_df * len(texts))
        if not kept.any():
            raise SommelierError(
                f"No word occurs in at least {self.min_df} and at most {self.max_df:.0%} of the "
                f"{len(texts)} training texts. Lower features.lda.min_df, raise "
                "features.lda.max_df, or use more texts."
            )
        self.vocabulary_.keep(kept)
        return counts[:, kept]

    def _shares(self, counts: csr_matrix) -> NDArray[np.float32]:
        from sommelier.features.lda_solver import infer

        shares = np.empty((counts.shape[0], self.topics), np.float32)
        with progress.task("Finding each text's topics", len(shares)) as advance:
            for rows in pieces(len(shares), BATCH):
                gamma, _, _ = infer(counts[rows], self.word_weights_, self.alpha_, self.iterations)
                shares[rows] = gamma / gamma.sum(axis=1, keepdims=True)
                advance(len(gamma))
        shares[shares < self.min_share] = 0
        return shares

    def _summary(self, counts: NDArray[np.float32]) -> pd.DataFrame:
        words = np.array(self.vocabulary_.words, dtype=object)
        tops = [words[pd.Series(topic).nlargest(TOP_WORDS).index] for topic in counts]
        sizes = counts.sum(axis=1, dtype=float)
        return pd.DataFrame(
            {
                "topic": range(self.topics),
                "share": sizes / sizes.sum(),
                "words": [" ".join(top) for top in tops],
            }
        )


def _default_alpha(counts: csr_matrix, topics: int) -> float:
    """A prior worth one average text. A much heavier one would make all topics alike."""
    mean_length = float(counts.data.sum(dtype=float)) / counts.shape[0]
    return min(mean_length / topics, 0.5)
