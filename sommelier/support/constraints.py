"""The allowed values of estimators' settings, in the form that scikit-learn checks."""

from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval, StrOptions

Constraints = dict[str, list[Any]]

COUNT = [Interval(Integral, 1, None, closed="left")]
POSITIVE = [Interval(Real, 0, None, closed="neither")]
NOT_NEGATIVE = [Interval(Real, 0, None, closed="left")]
BELOW_ONE = [Interval(Real, 0, 1, closed="left")]


def one_of(*options: str) -> list[Any]:
    return [StrOptions(set(options))]


def between(low: float, high: float, closed: str = "both") -> list[Any]:
    """`closed` says which ends are allowed: "both", "left", "right" or "neither"."""
    return [Interval(Real, low, high, closed=closed)]


def at_least(least: int) -> list[Any]:
    """A whole number."""
    return [Interval(Integral, least, None, closed="left")]


def check_settings(estimator: Any) -> None:
    """Raise ValueError unless the estimator meets the constraints that it declares, if any."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()
