"""What every extractor shares: scikit-learn's protocol, and checks on what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix
from sommelier.support.constraints import check_settings
from sommelier.text.corpus import Corpus


class Extractor(TransformerMixin, BaseEstimator, ABC):
    """Texts in, one float32 row per text out."""

    takes_tokens = True
    """Whether it reads a Corpus's tokens. If no extractor does, a run does not tokenise."""

    @property
    def signed(self) -> bool:
        """Whether values can be negative."""
        return False

    def check(self) -> None:
        """Refuse, before any work is done, settings that cannot succeed."""

    def fit(self, texts: Iterable[str], y: object = None) -> Self:
        self.fit_transform(texts)
        return self

    def fit_transform(self, texts: Iterable[str], y: object = None) -> Matrix:
        check_settings(self)
        self.check()
        return self._fit_transform(as_texts(texts))

    def transform(self, texts: Iterable[str]) -> Matrix:
        if not any(name.endswith("_") for name in vars(self)):  # a tenth of the cost of the check
            check_is_fitted(self)
        return self._transform(as_texts(texts))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self._names(), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @abstractmethod
    def _fit_transform(self, texts: list[str]) -> Matrix: ...

    @abstractmethod
    def _transform(self, texts: list[str]) -> Matrix: ...

    @abstractmethod
    def _names(self) -> list[str]: ...


def as_texts(texts: Iterable[str]) -> list[str]:
    """The texts as a list. A Corpus is one already, and keeps its tokens."""
    if isinstance(texts, Corpus):
        return texts
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
        raise SommelierError(
            f"An extractor takes a list or one column of texts, not a {type(texts).__name__}."
        )
    listed = texts if isinstance(texts, list) else list(texts)
    for position, text in enumerate(listed):
        if not isinstance(text, str):
            raise SommelierError(
                f"The text at position {position} is {text!r}, not a string. Drop or fill it."
            )
    return listed
