"""Skip-gram with negative sampling, at gensim's default rates.

The words around a few positions share their five negative samples (Ji et al. 2016), so that one
sweep over a word's vector serves six targets, all in the cache. Two threads still repeat exactly:
the words are split into even and odd, and each thread has one half's vectors and one's targets.
"""

from functools import partial

import numpy as np
from numpy import float32
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from sommelier.support import progress
from sommelier.support.compiled import aligned, compiled
from sommelier.support.parallel import pieces, thread_map
from sommelier.text.corpus import UNKNOWN, Sequences

Floats = NDArray[np.float32]

FIRST_RATE, LAST_RATE = 0.025, 0.0001
SUBSAMPLE = 1e-3
NEGATIVES = 5
_SHARING = 8
_LANES = 16


def train(texts: Sequences, dimensions: int, window: int, epochs: int, seed: int | None) -> Floats:
    """A vector for each word. Every word id up to the largest must occur in `texts`."""
    random = np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
    occurrences = np.bincount(texts.ids)
    rarity = SUBSAMPLE * len(texts.ids) / occurrences
    keep = np.sqrt(rarity) + rarity
    noise = np.repeat(np.arange(len(keep), dtype=np.int32), np.rint(occurrences**0.75).astype(int))
    halves = noise[noise % 2 == 0], noise[noise % 2 == 1]
    # One allocation: compiled loops choose their path, and so their rounding, by address gaps.
    vectors, targets = np.split(
        aligned(2 * len(keep), dimensions + -dimensions % _LANES, float32), 2
    )
    vectors[:, :dimensions] = random.uniform(-1, 1, (len(keep), dimensions)) / dimensions
    steps = pieces(texts.rows, min(texts.rows // 20 + 1, 1000)) * epochs
    rates = np.linspace(FIRST_RATE, LAST_RATE, len(steps), endpoint=False, dtype=float32)
    with progress.task("Learning word vectors", len(steps)) as advance:
        for rows, rate in zip(steps, rates, strict=True):
            ids, offsets = texts.part(rows)
            ids = np.where(random.random(len(ids)) < keep[ids], ids, UNKNOWN)
            ids, offsets = Sequences(ids, offsets).known()
            reaches = random.integers(1, window + 1, len(ids))
            samples = ids.repeat(1 + NEGATIVES).reshape(-1, 1 + NEGATIVES)
            for half, own in enumerate(halves):
                among = np.flatnonzero(ids % 2 == half)
                drawn = random.choice(own, (-(-len(among) // _SHARING), NEGATIVES))
                samples[among, 1:] = drawn.repeat(_SHARING, axis=0)[: len(among)]
            for crossed in 0, 1:
                learn = partial(_learn, offsets, reaches, samples, rate, vectors, targets, crossed)
                thread_map(learn, (0, 1))
            advance(1)
    return vectors[:, :dimensions].copy()


@compiled(error_model="numpy", fastmath=True)
def _learn(
    offsets: NDArray[np.integer],
    reaches: NDArray[np.int64],
    samples: NDArray[np.int32],
    rate: float32,
    vectors: Floats,
    targets: Floats,
    crossed: int,
    half: int,
) -> None:
    """Each row of `samples` holds a token's word, and then its negative samples."""
    nearby = np.empty(2 * reaches.max() + 1 if len(reaches) else 0, np.uint32)
    steps, text = np.zeros((len(nearby), 8), float32), 0
    flat = steps.ravel()
    for at in np.flatnonzero(samples[:, 0] % 2 == half):
        while offsets[text + 1] <= at:
            text += 1
        count, first = 0, max(offsets[text], at - reaches[at])
        for near in range(first, min(offsets[text + 1], at + reaches[at] + 1)):
            nearby[count] = samples[near, 0]
            count += (near != at) & (samples[near, 0] % 2 == half ^ crossed)
        word, p, q, r, s, t = samples[at]
        a, b, c, d, e, f = targets[word], targets[p], targets[q], targets[r], targets[s], targets[t]
        for k in range(count):
            vector = vectors[nearby[k]]
            ga = gb = gc = gd = ge = gf = float32(0)
            for i in range(len(vector)):
                x = vector[i]
                ga, gb, gc = ga + x * a[i], gb + x * b[i], gc + x * c[i]
                gd, ge, gf = gd + x * d[i], ge + x * e[i], gf + x * f[i]
            for j, score in enumerate((ga, -gb, -gc, -gd, -ge, -gf)):
                steps[k, j] = score
        for k in range(8 * count):  # rate / (1 + exp(score)), in arithmetic that vectorises
            power = float32(1) + min(max(flat[k], float32(-20)), float32(20)) / float32(256)
            for _ in range(8):
                power *= power
            flat[k] = rate / (float32(1) + power)
        for k in range(count):
            vector, ga = vectors[nearby[k]], steps[k, 0]
            gb, gc, gd = (
                steps[k, 1] * (p != word),
                steps[k, 2] * (q != word),
                steps[k, 3] * (r != word),
            )
            ge, gf = steps[k, 4] * (s != word), steps[k, 5] * (t != word)
            for i in range(len(vector)):
                x = vector[i]
                vector[i] += ga * a[i] - gb * b[i] - gc * c[i] - gd * d[i] - ge * e[i] - gf * f[i]
                a[i] += ga * x
                b[i] -= gb * x
                c[i] -= gc * x
                d[i] -= gd * x
                e[i] -= ge * x
                f[i] -= gf * x
