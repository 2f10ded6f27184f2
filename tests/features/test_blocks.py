import numpy as np
import pytest
from scipy import sparse

from sommelier.features.blocks import equalising_scales, join


def test_a_narrow_block_is_widened_and_the_widest_is_left_alone():
    random = np.random.default_rng(0)
    counts = random.poisson(0.5, (200, 40)).astype(np.float32)
    shares = random.dirichlet(np.ones(10), 200).astype(np.float32)
    blocks = {"shares": shares, "counts": sparse.csr_matrix(counts), "flat": np.ones((200, 1))}
    joined = join(blocks, equalising_scales(blocks)).toarray()
    assert np.array_equal(joined[:, 10:50], counts)
    assert joined[:, :10].var(axis=0).sum() == pytest.approx(counts.var(axis=0).sum(), rel=1e-4)
    assert (joined[:, 50] == 1).all()


def test_one_row_is_joined_as_it_is_among_many():
    random, scales = np.random.default_rng(0), {"a": 2.0, "b": 1, "c": 0.5}
    dense = random.poisson(0.7, (3, 9, 5)).astype(np.float32)
    blocks = {"a": sparse.csr_matrix(dense[0]), "b": dense[1], "c": sparse.csr_matrix(dense[2])}
    rows = [join({name: b[[row]] for name, b in blocks.items()}, scales) for row in range(9)]
    np.testing.assert_array_equal(
        sparse.vstack(rows).toarray(), np.hstack(dense * [[[2]], [[1]], [[0.5]]])
    )
