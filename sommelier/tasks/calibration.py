"""From any model's scores to probabilities, by a few parameters fitted on held-out rows.

No calibration changes an answer. Confidence is the probability that the answer is right, and 0 for
a row with no answer.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import optimize, special

from sommelier.tasks.outcomes import positions

_TEMPERATURE_CELLS = 200_000
_TINY = float(np.finfo(np.float32).eps)


class Calibrated(NamedTuple):
    probabilities: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class ClassCalibration:
    """A softmax with a temperature, whose top probability a logistic regression then corrects.

    The correction also sees the lead over the second class and the top score itself, which is low
    for a text that resembles no class.
    """

    sharpness: float
    centre: float
    weights: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray, classes: list[str]) -> Self:
        true, scores = positions(y, classes), scores.astype(float)
        known = np.flatnonzero(true >= 0)
        some = known[:: 1 + len(known) * scores.shape[1] // _TEMPERATURE_CELLS]
        sharpness = _sharpness(scores[some], true[some]) if len(some) else 1.0
        centre = float(scores.max(axis=1).sum() / max(len(y), 1))
        plain = cls(sharpness, centre, np.array([0.0, 1, 0, 0]))
        right = scores.argmax(axis=1) == true
        weights = _logistic(plain._evidence(scores)[0], right, start=plain.weights)
        return cls(sharpness, centre, weights)

    def apply(self, scores: np.ndarray) -> Calibrated:
        evidence, top, others = self._evidence(scores.astype(float))
        runner_up = others.max(axis=1)
        least = runner_up / (1 + runner_up) + 1e-5  # keeps the answer the likeliest class
        confidence = special.expit(evidence @ self.weights).clip(least, 1 - _TINY)
        probabilities = others * (1 - confidence[:, None])
        probabilities[top] = confidence
        return Calibrated(np.nan_to_num(probabilities), np.nan_to_num(confidence))

    @staticmethod
    def likelihood(probabilities: np.ndarray, y: np.ndarray, classes: list[str]) -> np.ndarray:
        """The probability that was given to each row's true label."""
        true = positions(y, classes)
        return np.where(true < 0, 0, probabilities[np.arange(len(y)), true])

    def _evidence(self, scores: np.ndarray) -> tuple[np.ndarray, tuple, np.ndarray]:
        """The regression's inputs, the top cells, and the other classes' shares of the rest."""
        top = np.arange(len(scores)), scores.argmax(axis=1)
        others = (scores - self.centre) * self.sharpness
        first, others[top] = others[top], -np.inf
        second = others.max(axis=1)
        others = np.exp(others - second[:, None])
        total, lead = others.sum(axis=1), first - second
        odds = lead - np.log(total)
        columns = [np.ones(len(lead)), odds.clip(max=30), np.log1p(lead), np.arcsinh(first)]
        return np.column_stack(columns), top, others / total[:, None]


@dataclass(frozen=True)
class LabelCalibration:
    """Platt scaling of each label, drawn towards that of all labels, and then of the whole set."""

    labels: np.ndarray
    whole: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray, classes: list[str]) -> Self:
        scores, identity = scores.astype(float), np.array([0.0, 1.0])
        shared = _logistic(_with_ones(scores.ravel()), y.ravel(), identity)
        each = zip(scores.T, y.T, strict=True)
        labels = np.array([_logistic(_with_ones(own), true, shared) for own, true in each])
        odds = special.logit(cls(labels, identity).apply(scores).confidence)
        right = ((scores > 0) == y).all(axis=1)
        return cls(labels, _logistic(_with_ones(odds), right, identity))

    def apply(self, scores: np.ndarray) -> Calibrated:
        probabilities = special.expit(self.labels[:, 0] + self.labels[:, 1] * scores)
        product = np.where(scores > 0, probabilities, 1 - probabilities).prod(axis=1)
        odds = special.logit(product.clip(_TINY, 1 - _TINY))
        confidence = special.expit(_with_ones(odds) @ self.whole)
        return Calibrated(np.nan_to_num(probabilities), np.nan_to_num(confidence))

    @staticmethod
    def likelihood(probabilities: np.ndarray, y: np.ndarray, classes: list[str]) -> np.ndarray:
        return np.where(y, probabilities, 1 - probabilities).prod(axis=1)


Calibration = ClassCalibration | LabelCalibration


def _sharpness(scores: np.ndarray, true: np.ndarray) -> float:
    """The inverse temperature with the least log loss.

    One made-up mistake keeps it finite where every row is right.
    """
    scores = scores - scores.max(axis=1, keepdims=True)
    unit = -scores.mean() or 1.0
    observed = (scores[np.arange(len(true)), true].sum() - unit) / (len(true) + 1)

    def loss(power: float) -> float:
        sharpness = np.exp(power) / unit
        return np.log(np.exp(sharpness * scores).sum(axis=1)).mean() - sharpness * observed

    found = optimize.minimize_scalar(loss, bounds=(-3, 7), options={"xatol": 0.005})
    return float(np.exp(found.x) / unit)


def _logistic(inputs: np.ndarray, right: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Logistic regression, with a prior that holds the weights near `start`."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = inputs @ weights, weights - start
        value = np.logaddexp(0, odds).sum() - odds @ right + away @ away
        return value, (special.expit(odds) - right) @ inputs + 2 * away

    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x


def _with_ones(values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(values)), values])
