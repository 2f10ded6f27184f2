from dataclasses import dataclass
from typing import Any

from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from sommelier.errors import SommelierError


@dataclass(frozen=True)
class Component:
    """An unfitted tokeniser, extractor or classifier."""

    estimator: Any
    digest: str
    """Covers its settings, the files they name, and any code that is not Sommelier's."""

    @property
    def needs_values(self) -> bool:
        """Whether it learns from the number behind each ordered label."""
        return bool(has_fit_parameter(self.estimator, "values"))

    def check_rows(self, count: int) -> None:
        """Let a model with a limit refuse before any features are made."""
        if hasattr(self.estimator, "check_rows"):
            self.estimator.check_rows(count)

    def refuse_negative(self, name: str, block: str) -> None:
        tagged = hasattr(self.estimator, "__sklearn_tags__")
        if tagged and get_tags(self.estimator).input_tags.positive_only:
            raise SommelierError(
                f"model={name} needs counts or shares, and features={block} has negative values "
                "with these settings. Use model=logreg, linear_svm or svm, or other features."
            )
