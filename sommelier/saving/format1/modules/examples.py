"""`sommelier.examples`, as the pickles of format 1 name it."""

from typing import Any


def _dense(matrix: Any) -> Any:
    return matrix.toarray()
