"""Estimators' settings, and their allowed values in the form that scikit-learn checks."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar, dataclass_transform

from sklearn.utils._param_validation import Interval, StrOptions

Estimator = TypeVar("Estimator")

SWITCH, SEED, LIST = ["boolean"], ["random_state"], ["array-like"]
COUNT = [Interval(Integral, 1, None, closed="left")]
POSITIVE = [Interval(Real, 0, None, closed="neither")]
NOT_NEGATIVE = [Interval(Real, 0, None, closed="left")]
BELOW_ONE = [Interval(Real, 0, 1, closed="left")]


def setting(default: Any, allowed: list[Any]) -> Any:
    """A constructor argument of a class that is decorated `with_settings`."""
    return field(default=default, metadata={"allowed": allowed})


@dataclass_transform(eq_default=False, kw_only_default=True)
def with_settings(cls: type[Estimator]) -> type[Estimator]:
    """Give an estimator the constructor and the constraints of its own and its bases' settings."""
    made: Any = dataclass(kw_only=True, eq=False, repr=False)(cls)
    made._parameter_constraints = {each.name: each.metadata["allowed"] for each in fields(made)}
    return made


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
