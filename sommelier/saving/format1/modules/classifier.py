"""`sommelier.classifier`, the first module that every pickle of format 1 names."""

from typing import Any

import numpy as np

from sommelier.prediction.inputs import Inputs
from sommelier.prediction.model import Model
from sommelier.saving import kinds, old_pickles


def _version_1(kind: str, **fields: Any) -> Any:
    return kinds.restore(kind, 1, fields)


class TextClassifier(Model):
    """Format 1's model class, which becomes a `Model` of today as it is unpickled."""

    def predict(self, data: Any, precision: float | None = None) -> np.ndarray:
        """Format 1's MLflow loader calls this with a list, and gets a label even for no text."""
        return self.score(Inputs(self.mask.transform([text.strip() for text in data]))).predicted

    def __setstate__(self, state: dict[str, Any]) -> None:
        old = old_pickles.upgraded(state)
        steps = {name: _version_1("step", estimator=e) for name, e in old["extractors"].items()}
        tokenizer = _version_1("step", estimator=old["tokenizer"])
        features = _version_1(
            "features", tokenizer=tokenizer, extractors=steps, scales=old["scales"]
        )
        estimator = old["model"]
        if kinds.kind_of(estimator) == "svm":
            estimator = _version_1("svm_by_votes", svm=estimator)
        task = _version_1("classes", classes=old["classes_"].tolist(), ordered=False)
        head = _version_1("head", task=task, estimator=estimator, needs_dense=False)
        softmax = {"sharpness": 1.0, "centre": 0.0, "weights": np.array([0.0, 1, 0, 0])}
        model = _version_1(
            "model",
            mask=old["mask"],
            predictor=_version_1("pipeline", features=features, head=head),
            layout={"text_columns": old["text_columns"]},
            columns={},
            reads_text=True,
            calibration=_version_1("class_calibration", **softmax),
            track_record=None,
            seen=None,
            run={},
        )
        vars(self).update(vars(model))
