from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(*, allocates: bool = False, **options: Any) -> Callable[[Any], Any]:
    """Compile once, keep the result on disk, and run without the GIL.

    A function that allocates nothing also drops reference counting, whose atomic updates the
    threads would fight over. It may call compiled functions of its own file only: the cache does
    not notice when another file changes.
    """
    options["_nrt"] = allocates
    return njit(cache=True, nogil=True, **options)
