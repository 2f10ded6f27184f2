"""How library code tells whoever is listening what it is doing, without printing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]


class Listener:
    """Ignores everything. The terminal overrides what it shows."""

    def note(self, text: str) -> None:
        pass

    def task(self, description: str, total: float | None) -> AbstractContextManager[Advance]:
        return nullcontext(lambda amount: None)


_listener: ContextVar[Listener] = ContextVar("listener")


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def note(text: str) -> None:
    """Say one line that the user should read."""
    _listener.get(Listener()).note(text)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Show a long stage. Yields `advance(amount)`, which any thread may call."""
    return _listener.get(Listener()).task(description, total)
