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
