"""The screen: plain lines, and progress bars for long stages."""

import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from sommelier.support import progress

QUIET_SECONDS = 5


class Terminal(progress.Listener):
    def __init__(self, show_tasks: bool = True) -> None:
        self._show_tasks = show_tasks
        # Labels and file names are text, never markup.
        self.console = Console(markup=False, emoji=False, highlight=False)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=4,
        )

    def say(self, text: str = "", style: str | None = None) -> None:
        visible = "".join(c if c.isprintable() or c.isspace() else ascii(c)[1:-1] for c in text)
        self.console.print(visible, style=style, soft_wrap=True)

    def note(self, text: str) -> None:
        self.say(text, "yellow")

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        if not self._show_tasks:
            yield lambda amount: None
            return
        if not self.console.is_terminal:  # a log gets one line, and only for a long stage
            timer = threading.Timer(QUIET_SECONDS, self.say, [f"  {description}..."])
            timer.start()
            try:
                yield lambda amount: None
            finally:
                timer.cancel()
            return
        self._bars.start()
        bar = self._bars.add_task(description, total=total)
        try:
            yield lambda amount: self._bars.advance(bar, amount)
        finally:
            self._bars.remove_task(bar)
            if not self._bars.tasks:
                self._bars.stop()

    def show_commands(self, location: str | None) -> None:
        flag = f" --tracking-uri {shlex.quote(location)}" if location else ""
        self.say(f"Compare runs:   sommelier compare{flag}")
        self.say(f"Open the UI:    sommelier ui{flag}")
