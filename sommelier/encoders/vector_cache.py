"""Vectors kept per text, so that another split, filter or interrupted run reuses them.

Each file holds text digests and their vectors. The zip format's checksums expose a damaged one.
"""

import hashlib
from contextlib import nullcontext, suppress

import numpy as np

from sommelier.encoders.base import Encoder, Floats
from sommelier.support import cache, progress
from sommelier.support.digests import digest

SHARD = 2048


def encode_once(encoder: Encoder, texts: list[str]) -> Floats:
    """Each text's vector. While a run trains, they are read from the cache and added to it."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    distinct = list(rows)
    vectors = np.empty((len(rows), encoder.dimensions), np.float32)
    key = _key(encoder) if cache.enabled() else ""
    with cache.exclusive(key) if key else nullcontext():
        missing = _read(key, distinct, vectors) if key else range(len(rows))
        todo = sorted(missing, key=lambda row: len(distinct[row]))
        with progress.task("Embedding texts", len(todo)) as advance:
            for start in range(0, len(todo), SHARD):
                new = [distinct[row] for row in todo[start : start + SHARD]]
                vectors[todo[start : start + SHARD]] = encoded = encoder.encode(new, advance)
                if key:
                    _write(key, new, encoded)
    return vectors[[rows[text] for text in texts]]


def _key(encoder: Encoder) -> str:
    """Sommelier's source is no part of it: a saved encoder must give the same vectors for good."""
    state = [type(encoder).__name__, encoder.__getstate__(), encoder.runtime()]
    return digest(state, lambda content: hashlib.sha256(content).hexdigest())


def _read(key: str, texts: list[str], vectors: Floats) -> list[int]:
    """Copy the stored vectors of these distinct texts in, and return the rows still to do."""
    missing = {_digest(text): row for row, text in enumerate(texts)}
    for path in cache.stage_folder("embeddings").glob(f"{key}-*.npz"):
        # Damage surfaces as almost any error of zipfile or NumPy, and those texts are done again.
        with suppress(Exception), path.open("rb") as file, np.load(file) as shard:
            digests = shard["digests"].tolist()
            if found := [at for at, digest in enumerate(digests) if digest in missing]:
                stored = shard["vectors"][found]
                vectors[[missing.pop(digests[at]) for at in found]] = stored
                path.touch()
    return list(missing.values())


def _write(key: str, texts: list[str], vectors: Floats) -> None:
    digests = np.array([_digest(text) for text in texts], dtype="V16")
    name = hashlib.sha256(digests.tobytes()).hexdigest()[:16]
    path = cache.stage_folder("embeddings") / f"{key}-{name}.npz"
    with suppress(OSError):  # an unwritable cache costs time, never a run
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, digests=digests, vectors=vectors)
        cache.evict()


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
