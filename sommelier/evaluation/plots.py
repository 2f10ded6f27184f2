"""The pictures that a run stores, as PNG."""

from sommelier.evaluation.confusion_plot import confusion_picture
from sommelier.evaluation.trials_plot import trials_picture

__all__ = ["confusion_picture", "trials_picture"]
