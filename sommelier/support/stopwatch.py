"""Where a run's time goes, stage by stage, and how much the cache spared it."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Stopwatch:
    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.seconds: dict[str, float] = defaultdict(float)
        self.stages: list[str] = []
        self.spared: dict[str, float] = {}
        """By cache entry, the seconds that an earlier run took to compute it."""

    def cost(self) -> float:
        """The seconds so far, plus those that cache hits saved."""
        return time.perf_counter() - self.started + sum(self.spared.values())

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.started += time.perf_counter() - start

    def metrics(self) -> dict[str, float]:
        totals = {"total": time.perf_counter() - self.started, "cost": self.cost()}
        return {f"seconds_{name}": round(s, 3) for name, s in (self.seconds | totals).items()}


_current: ContextVar[Stopwatch] = ContextVar("stopwatch")


def current() -> Stopwatch:
    """The running stopwatch, or one that nobody reads."""
    return _current.get(None) or Stopwatch()


@contextmanager
def running() -> Iterator[Stopwatch]:
    token = _current.set(Stopwatch())
    try:
        yield _current.get()
    finally:
        _current.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Time spent in a stage within another counts for the inner one only."""
    watch, start = current(), time.perf_counter()
    watch.stages.append(name)
    try:
        yield
    finally:
        elapsed = time.perf_counter() - start
        watch.seconds[watch.stages.pop()] += elapsed
        if watch.stages:
            watch.seconds[watch.stages[-1]] -= elapsed
