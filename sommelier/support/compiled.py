"""The decorator for loops that numba compiles."""

from collections.abc import Callable
from typing import Any

from numba import njit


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
