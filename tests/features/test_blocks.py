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
