"""A tokeniser, extractor or model, with a digest that says when two are the same."""

from dataclasses import dataclass, field, replace
from math import isnan
from typing import Any

from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from sommelier.errors import SommelierError
from sommelier.support.digests import WatchedFiles, digest
from sommelier.tasks import Task


def supplies_learner(model: Any) -> bool:
    """Whether a model option has `learner(extraction)` in place of `fit` and `predict`."""
    return hasattr(model, "learner") and not hasattr(model, "fit")


@dataclass(frozen=True)
class Component:
    estimator: Any
    """Unfitted."""
    digest: str
    """Covers its settings, the files they name, and any code that is not Sommelier's."""
    files: WatchedFiles = field(default_factory=WatchedFiles)

    @classmethod
    def of(cls, estimator: Any) -> "Component":
        """Wrap one of Sommelier's own estimators, whose code the package's digest covers."""
        files = WatchedFiles(getattr(estimator, "inputs", list)())
        identity = [type(estimator).__name__, repr(estimator.get_params()), files.digests()]
        return cls(estimator, digest(identity), files)

    def changed(self, settings: dict[str, Any]) -> "Component":
        if not settings:
            return self
        estimator = clone(self.estimator).set_params(**settings)
        changes = digest([self.digest, repr(sorted(settings.items()))])
        return replace(self, estimator=estimator, digest=changes)

    def adapted(self, task: Task, name: str) -> "Component":
        estimator = task.adapt(self.estimator, name)
        return replace(self, estimator=estimator, digest=digest([self.digest, task.name]))

    @property
    def tags(self) -> Tags | None:
        return get_tags(self.estimator) if hasattr(self.estimator, "__sklearn_tags__") else None

    @property
    def ignores_labels(self) -> bool:
        return type(self.estimator).__module__.startswith("sommelier.features.")

    @property
    def needs_values(self) -> bool:
        """Whether it learns from the number behind each ordered label."""
        return bool(has_fit_parameter(self.estimator, "values"))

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
