"""How long a text is."""

import numpy as np
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.features.base import Extractor

SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")


class Length(Extractor):
    """Logarithms of a few counts, shifted to start at 0 and scaled to a variance of 1."""

    takes_tokens = False

    def _fit_transform(self, texts: list[str]) -> NDArray[np.float32]:
        if not texts:
            raise SommelierError("There are no training texts. Give at least one.")
        sizes = _log_sizes(texts)
        self.least_ = sizes.min(axis=0)
        self.spread_ = np.where(np.ptp(sizes, axis=0) > 0, sizes.std(axis=0), 1)
        return self._scaled(sizes)

    def _transform(self, texts: list[str]) -> NDArray[np.float32]:
        return self._scaled(_log_sizes(texts))

    def _names(self) -> list[str]:
        return ["characters", "words", "sentences"]

    def _scaled(self, sizes: NDArray[np.float64]) -> NDArray[np.float32]:
        return (np.maximum(sizes - self.least_, 0) / self.spread_).astype(np.float32)


def _log_sizes(texts: list[str]) -> NDArray[np.float64]:
    sizes = [(len(text), len(text.split()), _sentences(text.strip())) for text in texts]
    return np.log1p(np.reshape(sizes, (len(texts), 3)))


def _sentences(text: str) -> int:
    return sum(map(text[:-1].count, SENTENCE_ENDS)) + bool(text)
