"""Training a predictor again on other rows, with the choices that its run made."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from sommelier.errors import SommelierError
from sommelier.learners.base import Inputs, Predictor, Targets
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction
from sommelier.learners.few_labels import FewLabels
from sommelier.learners.pipeline import Pipeline
from sommelier.prediction.features import Features
from sommelier.prediction.predictors import Banded, Blend, FittedPipeline, SelfTrained
from sommelier.prediction.prompted import Prompted
from sommelier.tasks.outcomes import positions


def refitted(predictor: Predictor, inputs: Inputs, targets: Targets) -> Predictor:
    """Fit the predictor to these rows, keeping its scales, blend weights and thresholds."""
    match predictor:
        case FittedPipeline(features, head):
            model = Component(clone(head.estimator), "")
            return Pipeline(_unfitted(features), model, "").fit(inputs, targets).predictor
        case SelfTrained(features=features):
            return FewLabels(_unfitted(features)).fit(inputs, targets).predictor
        case Prompted():
            return predictor.showing(inputs.texts, targets.y)
        case Banded(number=number) if numbers := targets.as_number():
            return replace(predictor, number=refitted(number, inputs, numbers))
        case Blend(task, members, weights, offsets):
            if task.exclusive:  # a new label of a set would need a threshold
                known, task = task.classes, targets.task.learnt_from(targets.y)
                offsets = np.r_[offsets, np.median(offsets)]  # the last is for new classes
                offsets = offsets[positions(task.classes, known)]
            members = [refitted(member, inputs, targets) for member in members]
            return Blend(task, members, weights, offsets)
    raise SommelierError("This model cannot be trained again. Leave out --refit.")


def _unfitted(features: Features) -> Extraction:
    steps = {"": features.tokenizer, **features.extractors}
    parts = {name: Component(clone(s.estimator), str(id(s))) for name, s in steps.items()}
    return Extraction(parts.pop(""), parts, equalise=False, weights=features.scales)
