"""Calibrating a trained model on the held-out rows that are most like the rows to come."""

from dataclasses import dataclass, replace

import numpy as np

from sommelier.data.dataset import Dataset
from sommelier.learners.base import HeldOut
from sommelier.prediction.prompted import Prompted
from sommelier.runs.training import Trained
from sommelier.tasks import Predictions
from sommelier.tasks.calibration import Calibrated, Calibration
from sommelier.tasks.outcomes import group_codes
from sommelier.tasks.precision_curve import PrecisionCurve
from sommelier.tracking.schema import TEST

FOLDS = 5


@dataclass(frozen=True)
class Confidence:
    calibration: Calibration | None = None
    curve: PrecisionCurve | None = None
    on_test: bool = False
    """Whether both were fitted on the test rows."""


def calibrate(dataset: Dataset, trained: Trained) -> tuple[Confidence, dict[str, Calibrated]]:
    """Fit the calibration, and give each scored part probabilities that were not fitted on it."""
    if not (kind := dataset.task.calibration) or not trained.parts:
        return Confidence(), {}
    source = _source(dataset, trained)
    held = _with_disputed_copies(dataset, trained, source)
    made, targets = held.predictions, trained.targets.take(held.rows)

    def fitted(rows: np.ndarray) -> Calibration:
        rows = rows[made.answered[rows]]
        return kind.fit(made.scores[rows], targets.y[rows], made.task.classes)

    probabilities, confidence = np.empty(made.scores.shape), np.empty(len(held.rows))
    for fold in targets.folds(FOLDS, 0):
        own = fitted(fold.train).apply(made.scores[fold.test])
        probabilities[fold.test], confidence[fold.test] = own
    groups = group_codes(dataset.rows.iloc[held.rows])
    curve = PrecisionCurve.of(confidence, made.right(targets.y), groups)

    calibration, count = fitted(np.arange(len(held.rows))), len(source.rows)
    unseen = Calibrated(probabilities[:count], confidence[:count])
    parts = {
        prefix: unseen if part is source else calibration.apply(part.predictions.scores)
        for prefix, part in trained.parts.items()
    }
    return Confidence(calibration, curve, source is trained.parts.get(TEST)), parts


def _source(dataset: Dataset, trained: Trained) -> HeldOut:
    """The latest rows, in a split by time. Otherwise test rows serve only where no others do."""
    parts, own = list(trained.parts.values()), trained.fit.calibration_rows
    if dataset.times is not None:
        return parts[-1]
    if not own or len(dataset.folds) > 1 or 2 * len(own.rows) < len(parts[0].rows):
        return parts[0]
    return replace(own, predictions=_stretched(own.predictions, parts[0].predictions))


def _stretched(out_of_fold: Predictions, final: Predictions) -> Predictions:
    """Out-of-fold scores, spread at least as widely as the final model's scores of new texts.

    The folds share one vocabulary. So a text's own rare words dilute its out-of-fold scores, while
    a new text's are ignored, and on few rows it would get far too high a confidence.
    """
    task, centre = out_of_fold.task, out_of_fold.scores.mean(axis=0)
    own, new = (task.centred(made.scores - centre).std() for made in (out_of_fold, final))
    stretch = new / own if new > own > 0 else 1
    return replace(out_of_fold, scores=centre + stretch * (out_of_fold.scores - centre))


def _with_disputed_copies(dataset: Dataset, trained: Trained, held: HeldOut) -> HeldOut:
    """Add their share of the copies that were dropped from texts with more than one label.

    Such texts will come again, so they are scored by the model that has seen them.
    """
    copies, masked = dataset.set_aside, dataset.rows["masked"]
    if isinstance(trained.fit.predictor, Prompted):  # only scored texts may be sent
        copies = copies[masked.iloc[copies].isin(masked.iloc[held.rows])]
    share = len(held.rows) / (len(dataset.folds[0].train) + len(dataset.folds[0].scored))
    if (times := dataset.times) is not None:
        period = times.iloc[held.rows]
        copies = copies[times.iloc[copies].between(period.min(), period.max())]
    else:
        copies = np.random.default_rng(0).permutation(copies)[
            : round(len(dataset.set_aside) * share)
        ]
    if not len(copies):
        return held
    made = trained.fit.predictor.predict(trained.inputs.take(copies))
    return HeldOut(np.r_[held.rows, copies], Predictions.joined([held.predictions, made]))
