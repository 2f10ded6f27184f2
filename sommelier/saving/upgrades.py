"""Functions from the saved fields of a kind's old version to those of its next. See `kinds`.

Each is named for the kind and the version that it reads, and imports what it needs itself, since
every saved model loads this module.
"""

from typing import Any

import numpy as np


def track_record(thresholds: np.ndarray, answered: np.ndarray, right: np.ndarray) -> Any:
    """It took the lowest threshold that passed by itself. Testing only those that vouch for more
    than any lower one gives the same answers."""
    from sommelier.tasks.precision_curve import ASSURANCE, PrecisionCurve, lower_bound

    bounds = lower_bound(right, answered - right, 1 - ASSURANCE)
    tested = bounds == np.maximum.accumulate(bounds[::-1])[::-1]
    return PrecisionCurve(thresholds, answered, right, tested.astype(float), 0.0)
