"""Sommelier's whole training as scikit-learn estimators. They write no MLflow store."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from sommelier.api import listed, one_job
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.data.folding import spelling_key
from sommelier.errors import SommelierError
from sommelier.runs import export, pipeline
from sommelier.saving.folder import FORMAT
from sommelier.saving.state import Decoder, Encoder
from sommelier.support.values import as_pandas, cell_text


class _TextEstimator(BaseEstimator):
    def __init__(self, overrides: Sequence[str] = ()) -> None:
        self.overrides = overrides

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `sommelier.load_model`, `sommelier predict` and MLflow can load."""
        check_is_fitted(self)
        export.write(self.model_, Path(folder).expanduser())

    def _train(self, X: Any, labels: pd.Series, target: str) -> None:
        """`target` is the setting that keeps the labels from being taken for another task."""
        table = _as_table(X)
        if len(table) != len(labels):
            raise SommelierError(f"Got {len(table):,} texts and {len(labels):,} labels.")
        own = listed(self.overrides)
        if not any(each.startswith(("target=", "target.separator=")) for each in own):
            own.insert(0, target)
        own += ["data.text=text"] if list(table) == ["text"] else []
        job = one_job([*own, "data.label=label"], table.assign(label=labels))
        with user_code.importable():
            model = pipeline.fit_all_rows(build(job))
        if model.task.has_classes != is_classifier(self):
            raise SommelierError(
                f"These settings predict {model.task.nouns[1]}. Use TextRegressor for numbers and "
                "TextClassifier for labels, or leave the target out."
            )
        self.model_ = model

    def __getstate__(self) -> dict[str, Any]:
        """The model goes in its saved format, which leaves out sessions and compiled code."""
        state = dict(super().__getstate__())
        if "model_" in state:
            encoder = Encoder()
            state["model_"] = encoder.encode(state["model_"]), encoder.parts, FORMAT
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model_" in state:
            tree, *stored = state["model_"]
            state["model_"] = Decoder(*stored).decode(tree)
        super().__setstate__(state)


class TextClassifier(ClassifierMixin, _TextEstimator):
    """`model=auto`, or the given settings, as a classifier of texts.

    Parameters
    ----------
    overrides : Settings as for `sommelier.run`, such as ["experiments=best"].

    Attributes
    ----------
    classes_ : The labels, sorted, in the type that they were given in.
    model_ : The trained model, with confidence, abstaining and explanations.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from texts and their labels or lists of labels. None or NaN is unlabelled."""
        labels = _as_labels([None] * len(X) if y is None else y)
        self._has_sets = bool(labels.map(pd.api.types.is_list_like).any())
        self._train(X, labels, f"target.as_classes={not self._has_sets}")
        given = labels.explode().dropna().infer_objects()
        commonest_last = given.value_counts(ascending=True).index
        typed = {spelling_key(cell_text(label)): label for label in commonest_last}
        names = self.model_.classes_.tolist()
        classes = pd.Series([typed.get(spelling_key(cell_text(name)), name) for name in names])
        self._places = classes.argsort().to_numpy() if classes.dtype != object else slice(None)
        self.classes_ = classes.to_numpy()[self._places]
        self._names = pd.Index(self.model_.classes_)[self._places]
        counts = given.value_counts().reindex(self.classes_, fill_value=0).to_numpy() + 1e-9
        self._priors = counts / (len(labels) if self._has_sets else counts.sum())
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A label for each text, or a list of them. An empty text gets the commonest, or none."""
        check_is_fitted(self)
        answers = self.model_.predict(_as_table(X))
        if self._has_sets or not self.model_.task.exclusive:
            sets = (each if isinstance(each, list) else [each] for each in answers)
            return np.fromiter((self.classes_[self._names.isin(s)].tolist() for s in sets), object)
        places = self._names.get_indexer(answers)
        return self.classes_[np.where(places < 0, self._priors.argmax(), places)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities of `classes_`. An empty text gets the classes' shares."""
        check_is_fitted(self)
        probabilities = self.model_.predict_proba(_as_table(X))[:, self._places]
        return np.where(np.isnan(probabilities), self._priors, probabilities)


class TextRegressor(RegressorMixin, _TextEstimator):
    """`model=auto`, or the given settings, as a regressor on texts. See `TextClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from texts and their numbers. NaN is unlabelled."""
        self._train(X, numbers := _as_labels(y), "target=number")
        self._median = float(pd.to_numeric(numbers, errors="coerce").median())
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each text. An empty text gets the median."""
        check_is_fitted(self)
        return np.nan_to_num(self.model_.predict(_as_table(X)), nan=self._median)


def _as_table(texts: Any) -> pd.DataFrame:
    if isinstance(texts, str):
        raise SommelierError("Give a list of texts, or a table.")
    table = pd.DataFrame(as_pandas(texts)).reset_index(drop=True)
    return table.set_axis(["text"], axis="columns") if table.shape[1] == 1 else table


def _as_labels(y: Any) -> pd.Series:
    if getattr(y := as_pandas(y), "ndim", 1) == 2:
        if y.shape[1] > 1:
            raise SommelierError("y has several columns. Give each row one list of its labels.")
        y = np.ravel(y)
    return pd.Series(list(y), dtype=object)
