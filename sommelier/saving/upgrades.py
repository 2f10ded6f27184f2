"""Functions from the saved fields of a kind's old version to those of its next. See `kinds`.

Each is named for the kind and the version that it reads, and imports what it needs itself, since
every saved model loads this module.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse


def model_1(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"precision_curve": old["track_record"]}


def track_record(thresholds: np.ndarray, answered: np.ndarray, right: np.ndarray) -> Any:
    """It took the lowest threshold that passed by itself. Testing only those that vouch for more
    than any lower one gives the same answers."""
    from sommelier.tasks.precision_curve import ASSURANCE, PrecisionCurve, lower_bound

    bounds = lower_bound(right, answered - right, 1 - ASSURANCE)
    tested = bounds == np.maximum.accumulate(bounds[::-1])[::-1]
    return PrecisionCurve(thresholds, answered, right, tested.astype(float), 0.0)


def svm_pairs_1(old: dict[str, Any]) -> dict[str, Any]:
    """Dense columns could lead the sparse ones, as a row's commonest value and its remainders."""
    kernel, vectors = old["kernel"], old["vectors"]
    if vectors.dense.shape[1] == len(kernel.layout.filled):
        return old
    (starts, columns, values), lead = vectors.sparse, 1 + len(kernel.layout.filled)
    shape = len(starts) - 1, lead + len(kernel.layout.others)
    matrix = sparse.csr_array((values, columns, starts), shape)
    dense = matrix[:, :1].toarray() + matrix[:, 1:lead].toarray()
    vectors = vectors._replace(dense=dense, sparse=vectors.sparse.of(matrix[:, lead:]))
    layout = replace(kernel.layout, common=kernel.layout.common - lead)
    return old | {"kernel": replace(kernel, layout=layout), "vectors": vectors}


def networks_1(old: dict[str, Any]) -> dict[str, Any]:
    """A model kept each of its networks apart."""
    return old | {"network_": old["networks_"][0].mean_of(old["networks_"])}
