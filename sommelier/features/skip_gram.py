"""Skip-gram with negative sampling, at gensim's default rates.

The words around one position share its five negative samples (Ji et al. 2016), so that one sweep
over a word's vector serves six targets.
"""

import numpy as np
from numpy import float32
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from sommelier.support import progress
from sommelier.support.compiled import compiled
from sommelier.support.parallel import pieces
from sommelier.text.corpus import UNKNOWN, Sequences

Floats = NDArray[np.float32]

FIRST_RATE, LAST_RATE = 0.025, 0.0001
SUBSAMPLE = 1e-3
NEGATIVES = 5
TEXTS_PER_STEP = 200


def train(texts: Sequences, dimensions: int, window: int, epochs: int, seed: int | None) -> Floats:
    """A vector for each word. Every word id up to the largest must occur in `texts`."""
    random = np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
    occurrences = np.bincount(texts.ids)
    rarity = SUBSAMPLE * len(texts.ids) / occurrences
    keep = np.sqrt(rarity) + rarity
    noise = np.repeat(np.arange(len(keep), dtype=np.int32), np.rint(occurrences**0.75).astype(int))
    # One allocation: compiled loops choose their path, and so their rounding, by address gaps.
    vectors, targets = np.zeros((2, len(keep), dimensions), float32)
    vectors[:] = random.uniform(-1, 1, vectors.shape) / dimensions
    steps = pieces(texts.rows, TEXTS_PER_STEP) * epochs
    rates = np.linspace(FIRST_RATE, LAST_RATE, len(steps), endpoint=False, dtype=float32)
    with progress.task("Learning word vectors", len(steps)) as advance:
        for rows, rate in zip(steps, rates, strict=True):
            ids, offsets = texts.part(rows)
            ids = np.where(random.random(len(ids)) < keep[ids], ids, UNKNOWN)
            piece = Sequences(ids, offsets).known()
            reaches = random.integers(1, window + 1, len(piece.ids))
            samples = random.choice(noise, (len(piece.ids), NEGATIVES))
            _learn(piece.ids, piece.offsets, reaches, samples, rate, vectors, targets)
            advance(1)
    return vectors.copy()


@compiled(error_model="numpy", fastmath=True)
def _learn(
    ids: NDArray[np.integer],
    offsets: NDArray[np.integer],
    reaches: NDArray[np.int64],
    samples: NDArray[np.int32],
    rate: float32,
    vectors: Floats,
    targets: Floats,
) -> None:
    size = vectors.shape[1]
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        for at in range(start, stop):
            word, noise = ids[at], samples[at]
            a, b, c = targets[word], targets[noise[0]], targets[noise[1]]
            d, e, f = targets[noise[2]], targets[noise[3]], targets[noise[4]]
            for near in range(max(start, at - reaches[at]), min(stop, at + reaches[at] + 1)):
                if near == at:
                    continue
                vector = vectors[ids[near]]
                ga = gb = gc = gd = ge = gf = float32(0)
                for i in range(size):
                    x = vector[i]
                    ga += x * a[i]
                    gb += x * b[i]
                    gc += x * c[i]
                    gd += x * d[i]
                    ge += x * e[i]
                    gf += x * f[i]
                ga = rate * _sigmoid(-ga)
                gb = -rate * _sigmoid(gb) * float32(noise[0] != word)
                gc = -rate * _sigmoid(gc) * float32(noise[1] != word)
                gd = -rate * _sigmoid(gd) * float32(noise[2] != word)
                ge = -rate * _sigmoid(ge) * float32(noise[3] != word)
                gf = -rate * _sigmoid(gf) * float32(noise[4] != word)
                for i in range(size):
                    x = vector[i]
                    vector[i] += (
                        ga * a[i] + gb * b[i] + gc * c[i] + gd * d[i] + ge * e[i] + gf * f[i]
                    )
                    a[i] += ga * x
                    b[i] += gb * x
                    c[i] += gc * x
                    d[i] += gd * x
                    e[i] += ge * x
                    f[i] += gf * x


@compiled(error_model="numpy", fastmath=True)
def _sigmoid(x: float32) -> float32:
    return float32(1) / (float32(1) + np.exp(-min(max(x, float32(-20)), float32(20))))
