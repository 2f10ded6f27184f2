"""A CSR matrix in the form that the compiled loops take."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class SparseRows(NamedTuple):
    """Columns are unsigned, which spares numba its check for negative indices."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array | sparse.csr_matrix) -> "SparseRows":
        columns = np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32)
        values = np.require(matrix.data, requirements=["C", "W"])
        return cls(matrix.indptr.astype(np.int64), columns, values)
