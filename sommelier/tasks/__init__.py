"""What is predicted, and how it is judged."""

from sommelier.tasks.base import Metric, Task
from sommelier.tasks.classes import Classes

KINDS: dict[str, type[Task]] = {kind.name: kind for kind in (Classes,)}

__all__ = ["KINDS", "Classes", "Metric", "Task"]
