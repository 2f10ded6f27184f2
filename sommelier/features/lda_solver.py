"""Online LDA, compiled: the updates of gensim's `LdaModel`, with inference from an even start."""

import numpy as np
from numpy import float32
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.support.compiled import compiled
from sommelier.support.parallel import pieces, thread_map
from sommelier.support.progress import Advance

Floats = NDArray[np.float32]

PIECE = 250
TOLERANCE = 1e-3
EPSILON = float32(np.finfo(np.float64).eps)


def train(
    counts: csr_matrix,
    random: np.random.RandomState,
    advance: Advance,
    *,
    topics: int,
    passes: int,
    chunk: int,
    iterations: int,
    alpha: float,
    eta: float,
) -> tuple[Floats, Floats]:
    """The word weights that `infer` takes, and the expected counts, topics × words."""
    texts, words = counts.shape
    expected = random.gamma(100.0, 0.01, (topics, words)).astype(float32)
    word_weights = _word_weights(expected)
    order = random.permutation(texts)  # online learning favours the last texts; files are sorted
    seen = 0
    for done in range(passes):
        for rows in pieces(texts, chunk):
            _, weights, ratios = infer(counts[order[rows]], word_weights, alpha, iterations)
            rate = (1 + done + seen / min(chunk, texts)) ** -0.5
            expected *= 1 - rate
            expected += (rate * texts / len(weights) * (ratios.T @ weights) * word_weights).T
            word_weights = _word_weights(expected + float32(eta))
            seen += 0 if done else len(weights)
            advance(len(weights))
    return word_weights, expected


def _word_weights(topics: Floats) -> Floats:
    weights = np.empty_like(topics)
    for topic, own in zip(topics, weights, strict=True):
        _weigh(topic, own)
    return np.ascontiguousarray(weights.T)


def infer(
    counts: csr_matrix, word_weights: Floats, alpha: float, iterations: int
) -> tuple[Floats, Floats, csr_matrix]:
    """Each text's gamma, its topic weights, and its counts divided by their expected values.

    `word_weights` is exp(E[log beta]) with a row per word; topic weights are exp(E[log theta]).
    """
    gamma = np.empty((counts.shape[0], word_weights.shape[1]), float32)
    weights = np.empty_like(gamma)
    ratios = counts.copy()

    def piece(rows: slice) -> None:
        offsets = counts.indptr[rows.start : rows.stop + 1]
        _infer(
            offsets, counts.indices, ratios.data, word_weights, float32(alpha), iterations,
            gamma[rows], weights[rows],
        )  # fmt: skip

    thread_map(piece, pieces(len(gamma), PIECE))
    return gamma, weights, ratios


@compiled(error_model="numpy", fastmath={"contract"})
def _infer(
    offsets: NDArray[np.int32],
    words: NDArray[np.int32],
    counts: Floats,
    word_weights: Floats,
    alpha: float32,
    iterations: int,
    gammas: Floats,
    all_weights: Floats,
) -> None:
    topics = word_weights.shape[1]
    pull, change = np.empty(topics, float32), np.empty(topics, float32)
    for text in range(len(gammas)):
        gamma, weights = gammas[text], all_weights[text]
        for topic in range(topics):
            gamma[topic] = 1
        _weigh(gamma, weights)
        for _ in range(iterations):
            for topic in range(topics):
                pull[topic] = 0
            for at in range(offsets[text], offsets[text + 1]):
                row = word_weights[words[at]]
                ratio = counts[at] / (_dot(weights, row) + EPSILON)
                for topic in range(topics):
                    pull[topic] += ratio * row[topic]
            for topic in range(topics):
                updated = alpha + weights[topic] * pull[topic]
                change[topic] = abs(updated - gamma[topic])
                gamma[topic] = updated
            _weigh(gamma, weights)
            if _sum(change) < TOLERANCE * topics:
                break
        for at in range(offsets[text], offsets[text + 1]):
            counts[at] /= _dot(weights, word_weights[words[at]]) + EPSILON


@compiled(fastmath=True)
def _sum(values: Floats) -> float32:
    total = float32(0)
    for at in range(len(values)):
        total += values[at]
    return total


@compiled(fastmath=True)
def _dot(left: Floats, right: Floats) -> float32:
    total = float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@compiled(error_model="numpy", fastmath={"contract"})
def _weigh(gamma: Floats, weights: Floats) -> None:
    """weights = exp(E[log p]), for p from a Dirichlet distribution with parameters `gamma`."""
    scale = float32(1) / (exp_digamma(_sum(gamma)) + float32(1e-30))
    for topic in range(len(gamma)):
        weights[topic] = exp_digamma(gamma[topic]) * scale


@compiled(error_model="numpy", fastmath={"contract"}, inline="always")
def exp_digamma(x: float32) -> float32:
    """exp(digamma(x)) to about five digits, in plain arithmetic so that loops vectorise.

    digamma(x) is digamma(x + 3) less three reciprocals, and exp(digamma(x + 3)) has a short series.
    """
    one = float32(1)
    y = x + float32(2.5)
    r = one / (y * y)
    series = y * (one + r * (float32(1 / 24) + r * (float32(-37 / 5760) + r * float32(0.003))))
    step = (one / x + one / (x + one) + one / (x + float32(2))) * float32(1 / 32)
    step = min(step, float32(1.25))
    growth = float32(1 / 24) + step * (float32(1 / 120) + step * float32(1 / 650))
    growth = one + step * (one + step * (float32(1 / 2) + step * (float32(1 / 6) + step * growth)))
    for _ in range(5):
        growth *= growth
    # Far smaller values would be subnormal once multiplied, which processors are slow at.
    return series / growth if step < float32(1.25) else float32(0)
