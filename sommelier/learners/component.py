from dataclasses import dataclass
from math import isnan
from typing import Any

from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from sommelier.errors import SommelierError


@dataclass(frozen=True)
class Component:
    """An unfitted tokeniser, extractor or classifier."""

    estimator: Any
    digest: str
    """Covers its settings, the files they name, and any code that is not Sommelier's."""

    @property
    def tags(self) -> Tags | None:
        return get_tags(self.estimator) if hasattr(self.estimator, "__sklearn_tags__") else None

    @property
    def needs_values(self) -> bool:
        """Whether it learns from the number behind each ordered label."""
        return bool(has_fit_parameter(self.estimator, "values"))

    def check_rows(self, count: int) -> None:
        """Let a model with a limit refuse before any features are made."""
        if hasattr(self.estimator, "check_rows"):
            self.estimator.check_rows(count)

    def check_features(self, name: str, block: str, lowest: float) -> None:
        """Refuse a block of features by its lowest value, which is NaN if any value is."""
        if isnan(lowest) and not (self.tags and self.tags.input_tags.allow_nan):
            raise SommelierError(
                f"features={block} gave NaN for some texts, which model={name} cannot use. "
                "Make its transform() return a number for every text, an empty one too."
            )
        if lowest < 0 and self.tags and self.tags.input_tags.positive_only:
            raise SommelierError(
                f"model={name} needs counts or shares, and features={block} has negative values "
                "with these settings. Use model=logreg, linear_svm or svm, or other features."
            )
