"""Embeddings kept per text, so that another split, filter or interrupted run reuses them."""

import hashlib
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from sommelier.support import cache


class EmbeddingStore:
    """Files of text digests and their vectors. The zip format's checksums expose a damaged one.

    Hold `cache.exclusive(key)` while using it.
    """

    def __init__(self, key: str) -> None:
        self.key = key
        self.folder = cache.stage_folder("embeddings")

    def fill(self, texts: list[str], vectors: NDArray[np.float32]) -> list[int]:
        """Copy the stored vectors of these distinct texts in, and return the rows still to do."""
        missing = {_digest(text): row for row, text in enumerate(texts)}
        for path in self.folder.glob(f"{self.key}-*.npz"):
            try:
                with path.open("rb") as file, np.load(file) as shard:
                    digests = shard["digests"].tolist()
                    found = [at for at, digest in enumerate(digests) if digest in missing]
                    if not found:
                        continue
                    stored = shard["vectors"][found]
            except Exception:  # damage surfaces as almost any error of zipfile or NumPy
                with suppress(OSError):
                    path.unlink()
                continue
            vectors[[missing.pop(digests[at]) for at in found]] = stored
            with suppress(OSError):
                path.touch()
        return list(missing.values())

    def add(self, texts: list[str], vectors: NDArray[np.float32]) -> None:
        digests = np.array([_digest(text) for text in texts], dtype="V16")
        path = self.folder / f"{self.key}-{hashlib.sha256(digests.tobytes()).hexdigest()[:16]}.npz"
        with suppress(OSError):  # an unwritable cache costs time, never a run
            self.folder.mkdir(parents=True, exist_ok=True)
            with path.with_suffix(".part").open("wb") as draft:
                np.savez(draft, digests=digests, vectors=vectors)
            path.with_suffix(".part").replace(path)
            cache.evict()


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
