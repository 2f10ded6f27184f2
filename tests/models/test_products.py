import numpy as np
import pytest
from scipy import sparse

from sommelier.models.products import add_outer, add_product
from sommelier.models.sparse_rows import SparseRows


@pytest.mark.parametrize("width", [1, 5, 8, 24, 32, 40])
@pytest.mark.parametrize("share_moved", [0, 0.1, 1])
def test_products_of_every_width_are_numpys(width, share_moved):
    random = np.random.default_rng(0)
    matrix = sparse.random_array((3, 50), density=0.3, dtype=np.float32, format="csr", rng=random)
    rows, row = SparseRows.of(matrix), matrix.toarray()[1]
    table = random.random((50, width), np.float32)
    steps = random.random(width, np.float32) * (random.random(width) < share_moved)

    out = steps.copy()
    add_product(rows, 1, table, out)
    np.testing.assert_allclose(out, steps + row @ table, rtol=1e-5)
    expected = table + np.outer(row, steps)
    add_outer(rows, 1, steps, table)
    np.testing.assert_allclose(table, expected, rtol=1e-5)
