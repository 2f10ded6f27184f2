"""Joining the matrices of several extractors into one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from sommelier.support.parallel import pieces

Matrix = Any
"""A NumPy array or a SciPy CSR matrix, with one row per text."""


def as_matrix(output: Any) -> Matrix:
    """Whatever a transformer returned, in a form that can be sliced by row."""
    if sparse.issparse(output):
        return output if isinstance(output, sparse.csr_matrix) else sparse.csr_matrix(output)
    dense = np.asarray(output)
    return dense.reshape(len(dense), -1)


def column_sums(matrix: sparse.csr_matrix) -> np.ndarray:
    """Each column's sum in float64, with no copy of the whole matrix."""
    sums = np.zeros(matrix.shape[1])
    for part in pieces(matrix.nnz, 2**16):
        np.add.at(sums, matrix.indices[part], matrix.data[part].astype(float))
    return sums


def squared_norms(matrix: Matrix) -> np.ndarray:
    """Each row's squared length, in float64."""
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
    squares = np.square(matrix.data, dtype=np.float64)
    return sparse.csr_array((squares, matrix.indices, matrix.indptr), matrix.shape).sum(axis=1)


def spread(matrix: Matrix) -> float:
    """The summed variance of the columns: half the mean squared distance between two rows."""
    values = matrix.data if sparse.issparse(matrix) else matrix.ravel()
    if sparse.issparse(matrix):
        sums = column_sums(matrix)[: matrix.indices.max(initial=-1) + 1]
    else:
        sums = matrix.sum(axis=0, dtype=np.float64)
    rows = matrix.shape[0]
    squares = np.einsum("i,i", values, values, dtype=np.float64)
    return max(float(squares / rows - np.square(sums / rows).sum()), 0.0)


def equalising_scales(blocks: Mapping[str, Matrix]) -> dict[str, float]:
    """Factors that bring each block to the spread of the widest, so that none is drowned."""
    spreads = {name: spread(block) for name, block in blocks.items()}
    widest = max(spreads.values())
    return {name: (widest / own) ** 0.5 if own > 1e-12 else 1.0 for name, own in spreads.items()}


def join(blocks: Mapping[str, Matrix], scales: Mapping[str, float]) -> Matrix:
    if len(blocks) > 1 and any(sparse.issparse(b) and b.shape[0] == 1 for b in blocks.values()):
        return _joined_row(blocks, scales)
    scaled = [
        block if scales[name] == 1 else block * scales[name] for name, block in blocks.items()
    ]
    if len(scaled) == 1:
        return scaled[0]
    if not any(sparse.issparse(block) for block in scaled):
        return np.hstack(scaled)
    return sparse.hstack([sparse.csr_matrix(block) for block in scaled], format="csr")


def _joined_row(blocks: Mapping[str, Matrix], scales: Mapping[str, float]) -> sparse.csr_matrix:
    """For one text, SciPy's `hstack` would take as long as all the rest of a prediction."""
    values, columns, width = [], [], 0
    for name, block in blocks.items():
        is_sparse = sparse.issparse(block)
        own = block.indices if is_sparse else np.flatnonzero(block)
        values.append((block.data if is_sparse else block[0, own]) * scales[name])
        columns.append(own + width)
        width += block.shape[1]
    row = np.concatenate(values), np.concatenate(columns, dtype=np.int32)
    return sparse.csr_matrix((*row, np.array([0, len(row[0])], np.int32)), (1, width))
