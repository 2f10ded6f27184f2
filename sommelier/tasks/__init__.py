"""What is predicted, and how it is judged."""

from sommelier.tasks.base import Predictions, Task
from sommelier.tasks.classes import Classes
from sommelier.tasks.label_sets import LabelSets
from sommelier.tasks.metrics import Metric
from sommelier.tasks.number import Number

KINDS: dict[str, type[Task]] = {kind.name: kind for kind in (Classes, Number, LabelSets)}

__all__ = ["KINDS", "Classes", "LabelSets", "Metric", "Number", "Predictions", "Task"]
