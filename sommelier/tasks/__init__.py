"""What is predicted, and how it is judged."""

from sommelier.tasks.base import Metric, Predictions, Task
from sommelier.tasks.classes import Classes
from sommelier.tasks.label_sets import LabelSets
from sommelier.tasks.number import Number

KINDS: dict[str, type[Task]] = {"classes": Classes, "number": Number, "label_sets": LabelSets}

__all__ = ["KINDS", "Classes", "LabelSets", "Metric", "Number", "Predictions", "Task"]
