"""The features that a linear model weighs most, for each class."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

WORDS_PER_CLASS = 15


def telling_words(model: Any, feature_names: Callable[[], Sequence[str]]) -> pd.DataFrame | None:
    """The features that speak most for each class, or None if the model has no such weights."""
    weights = _class_weights(model)
    if weights is None:
        return None
    names = feature_names()
    found = [
        (str(label), rank, str(names[feature]), float(row[feature]))
        for label, row in zip(model.classes_, weights, strict=True)
        for rank, feature in enumerate(_largest(row), start=1)
    ]
    return pd.DataFrame(found, columns=["class", "rank", "feature", "weight"])


def _class_weights(model: Any) -> Iterable[np.ndarray] | None:
    """One row per class."""
    if hasattr(model, "telling_weights"):
        return model.telling_weights()
    if hasattr(model, "feature_log_prob_"):
        # Likely words are likely in every class, so each class is set against the others' mean.
        logs = np.asarray(model.feature_log_prob_)
        total = logs.sum(axis=0)
        return (own - (total - own) / max(len(logs) - 1, 1) for own in logs)
    if not hasattr(model, "coef_") or not hasattr(model, "classes_"):
        return None
    weights = model.coef_.toarray() if sparse.issparse(model.coef_) else np.asarray(model.coef_)
    weights = np.atleast_2d(weights)
    if len(weights) == 1 and len(model.classes_) == 2:
        return np.vstack([-weights, weights])
    one_per_pair = hasattr(model, "n_support_")  # libsvm's linear kernel
    return weights if len(weights) == len(model.classes_) and not one_per_pair else None


def _largest(weights: np.ndarray) -> np.ndarray:
    """Positions of the largest positive weights, largest first, ties in feature order."""
    positive = np.flatnonzero(weights > 0)
    return pd.Series(weights[positive], positive).nlargest(WORDS_PER_CLASS).index.to_numpy()
