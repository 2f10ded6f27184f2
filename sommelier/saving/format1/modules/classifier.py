"""`sommelier.classifier`, as the pickles of format 1 name it."""

from typing import Any

import numpy as np

from sommelier.learners.base import Inputs
from sommelier.learners.calibration import ClassCalibration
from sommelier.learners.extraction import Features, Step
from sommelier.learners.pipeline import FittedPipeline, Head
from sommelier.saving import format1, kinds
from sommelier.saving.format1.votes import ByVotes
from sommelier.saving.model import Model
from sommelier.tasks import Classes

# A pickle names this module before any other.
format1.restore_class_names()

_SOFTMAX = ClassCalibration(sharpness=1.0, centre=0.0, weights=np.array([0.0, 1, 0, 0]))


class TextClassifier(Model):
    """Takes on today's state as it is unpickled."""

    def predict(self, data: Any, precision: float | None = None) -> np.ndarray:
        """Format 1's MLflow loader calls this with a list, and gets a label even for no text."""
        return self.score(Inputs(self.mask.transform([text.strip() for text in data]))).predicted

    def __setstate__(self, old: dict[str, Any]) -> None:
        extractors = {name: Step(each) for name, each in old["extractors"].items()}
        features = Features(Step(old["tokenizer"]), extractors, old["scales"])
        estimator = old["model"]
        if kinds.kind_of(estimator) == ("svm", 1):
            estimator = ByVotes(estimator)
        head = Head(Classes(old["classes_"].tolist()), estimator)
        layout = {"text_columns": old["text_columns"]}
        model = Model(old["mask"], FittedPipeline(features, head), layout, calibration=_SOFTMAX)
        vars(self).update(vars(model))
