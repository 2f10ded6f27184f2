import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._seconds: dict[str, float] = defaultdict(float)
        self._running: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time spent in a stage within another counts for the inner one only."""
        start = time.perf_counter()
        self._running.append(name)
        try:
            yield
        finally:
            elapsed = time.perf_counter() - start
            self._seconds[self._running.pop()] += elapsed
            if self._running:
                self._seconds[self._running[-1]] -= elapsed

    def metrics(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.perf_counter() - self._started}
        return {f"seconds_{stage}": round(value, 3) for stage, value in seconds.items()}
