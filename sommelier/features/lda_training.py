"""gensim's online LDA, with the compiled E-step in place of its own."""

from typing import Any
from unittest.mock import patch

import numpy as np
from gensim.models.ldamodel import LdaModel, LdaState, logger
from gensim.utils import FakeDict
from numba import njit
from scipy.sparse import csr_matrix

from sommelier.features.lda_inference import Floats, exp_digamma, infer
from sommelier.support.progress import Advance


class CompiledLda(LdaModel):
    """Its documents are the numbers of the rows of `counts`."""

    def __init__(self, counts: csr_matrix, advance: Advance, **settings: Any) -> None:
        super().__init__(id2word=FakeDict(counts.shape[1]), eval_every=None, **settings)
        self.counts = counts
        self.advance = advance
        self.word_weights = np.ascontiguousarray(self.expElogbeta.T)
        # Stored word by word, as the E-step reads and writes it.
        self.state.sstats = np.asfortranarray(self.state.sstats)

    def learn(self) -> None:
        # Online learning favours the last texts, and files are often sorted.
        rows = self.random_state.permutation(self.counts.shape[0]).tolist()
        with patch.object(logger, "disabled", True):
            self.update(rows)

    def do_estep(self, chunk: list[int], state: LdaState) -> Floats:
        gamma, weights, ratios = infer(
            self.counts[chunk], self.word_weights, self.alpha[0], self.iterations
        )
        expected = ratios.T @ weights
        expected *= self.word_weights
        state.sstats, state.numdocs = expected.T, len(chunk)
        self.advance(len(chunk))
        return gamma

    def do_mstep(self, rho: float, other: LdaState, extra_pass: bool = False) -> None:
        """gensim's M-step, without the diagnostics that take most of its time."""
        self.state.blend(rho, other)
        _weigh_words(self.state.sstats.T, self.eta[0], self.word_weights)
        if not extra_pass:
            self.num_updates += other.numdocs


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _weigh_words(counts: Floats, eta: np.float32, weights: Floats) -> None:
    words, topics = counts.shape
    totals = np.zeros(topics)
    for word in range(words):
        for topic in range(topics):
            totals[topic] += counts[word, topic] + eta
    scales = np.empty(topics, np.float32)
    for topic in range(topics):
        scales[topic] = 1 / (exp_digamma(np.float32(totals[topic])) + 1e-30)
    for word in range(words):
        for topic in range(topics):
            weights[word, topic] = exp_digamma(counts[word, topic] + eta) * scales[topic]
