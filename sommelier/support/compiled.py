"""The decorator for loops that numba compiles, and the arrays on which they are quickest."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import DTypeLike

_CACHE_LINE = 64


def compiled(**options: Any) -> Callable[[Any], Any]:
    """`njit` without the GIL, and cached on disk if numba finds a folder that it can write to.

    The cache does not notice a change in a function that is called from another file, so delete
    `__pycache__` after one.
    """

    def decorate(function: Any) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # a read-only installation and no home: compile in every process
            return njit(nogil=True, **options)(function)

    return decorate


def aligned(height: int, width: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros. At NumPy's 16 bytes, most vector loads would straddle two cache lines."""
    spare = np.zeros(height * width + _CACHE_LINE, dtype)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + height * width].reshape(height, width)
