from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(*, allocates: bool = False, **options: Any) -> Callable[[Any], Any]:
    """Compile once, keep the result on disk, and run without the GIL.

    A function that allocates nothing also drops reference counting, whose atomic updates the
    threads would fight over. The cache does not notice a change in a function that is called from
    another file: delete __pycache__ after one.
    """
    options["_nrt"] = allocates
    return njit(cache=True, nogil=True, **options)
