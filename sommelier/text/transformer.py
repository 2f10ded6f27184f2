"""The base of masks and tokenisers."""

from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags


class TextTransformer(TransformerMixin, BaseEstimator):
    """Takes a list of texts, learns nothing from them, and so works without `fit`."""

    def check(self) -> None:
        """Raise SommelierError if something that the settings need is missing or wrong."""
        clone(self).fit()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
