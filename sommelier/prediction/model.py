"""What a run produces and saves: raw rows in, answers out."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import special

from sommelier.errors import SommelierError
from sommelier.leaks.seen import SeenTexts
from sommelier.prediction.explanation import explain
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.predictors import Predictor
from sommelier.support.lookup import at_path, matching, without_short_lists
from sommelier.support.notation import Notation
from sommelier.support.parallel import pieces, single_threaded_blas
from sommelier.support.values import as_pandas, cell_text, join_texts
from sommelier.tasks import Predictions, Task
from sommelier.tasks.calibration import Calibrated, Calibration
from sommelier.tasks.precision_curve import PrecisionCurve
from sommelier.text.mask import Mask

BATCH_ROWS = 20_000


@dataclass(eq=False, repr=False)
class Model:
    """A trained model, from `sommelier.load_model` or a run's `.model`.

    Its methods take a text, a list, array or Series of texts, or a table: a DataFrame, a dict of
    columns or a list of records. A table of several columns holds those that it was trained on.
    """

    mask: Mask
    predictor: Predictor
    layout: dict[str, Any]
    """How the training file was laid out."""
    columns: dict[str, str] = field(default_factory=dict)
    """The other columns that it reads, each with its kind in `Notation.read`."""
    reads_text: bool = True
    calibration: Calibration | None = None
    precision_curve: PrecisionCurve | None = None
    seen: SeenTexts | None = None
    """Digests of the training texts."""
    run: dict[str, Any] = field(default_factory=dict)
    """The `id`, `name`, `metrics` and `target` of the run that made it, and if it was `refit`."""

    @property
    def task(self) -> Task:
        return self.predictor.task

    @property
    def classes_(self) -> np.ndarray:
        """The labels: numbers or booleans if the training table had them so, or else strings."""
        if (dtype := self.layout.get("label_type")) and self.task.exclusive:
            with suppress(ValueError):  # they may have been renamed or cut into bands
                typed = np.array([json.loads(name) for name in self.task.classes], dtype)
                if list(map(cell_text, typed)) == self.task.classes:
                    return typed
        return np.array(self.task.classes, dtype=object)

    @property
    def text_columns(self) -> list[int | str]:
        return self.layout["text_columns"]

    @property
    def is_unscored(self) -> bool:
        """Whether its run had no rows to score, so that its confidence only orders the rows."""
        return self.task.exclusive and not self.calibration

    @property
    def cautions(self) -> list[str]:
        """What to know before trusting the scores that it carries."""
        if self.is_unscored:
            return ["It has no score, and its confidence only orders the rows by sureness."]
        if (count := self.run.get("best_of", 1)) == 1:
            return []
        return [f"It was the best of {count} by its test score, so that score may be partly luck."]

    def predict(self, data: Any, precision: float | None = None) -> np.ndarray:
        """One answer for each row: a label, a list of labels, or a number.

        A row with no text gets none: "", None or NaN. With `precision`, neither does a row of
        which the model is too unsure for that share of its answers to be right.
        """
        each = [
            self._answers(self.score(inputs), present, precision)
            for inputs, present in self._batches(data)
        ]
        answers = np.concatenate(each)
        if (classes := self.classes_).dtype == object:
            return answers
        places = pd.Index(self.task.classes).get_indexer(answers)
        return (np.array([*classes.tolist(), None]) if -1 in places else classes)[places]

    def predict_proba(self, data: Any) -> np.ndarray:
        """A probability for each row and each of `classes_`; NaN for a row with no text."""
        each = [
            _spread(self.calibrate(self.score(inputs)).probabilities, present, np.nan)
            for inputs, present in self._batches(data)
        ]
        return np.concatenate(each)

    def answers(
        self, data: Any, top_k: int = 0, precision: float | None = None, explain: bool = False
    ) -> pd.DataFrame:
        """A table of `predicted` and, where they apply, `confidence`, `predicted_value`,
        `top1_label`, `top1_score` and so on, and `explanation`."""
        if top_k < 0:
            raise SommelierError(f"top_k is {top_k}. Set it to 1 or more.")
        each = [self._columns(*batch, top_k, precision, explain) for batch in self._batches(data)]
        columns = {name: np.concatenate([own[name] for own in each]) for name in each[0]}
        return pd.DataFrame(
            columns, data.index if isinstance(data, pd.Series | pd.DataFrame) else None
        )

    def _columns(
        self,
        inputs: Inputs,
        present: np.ndarray,
        top_k: int,
        precision: float | None,
        explain: bool,
    ) -> dict[str, np.ndarray]:
        made, more = self.score(inputs), {}
        has_confidence = self.precision_curve or self.is_unscored
        if has_confidence or top_k:
            calibrated = self.calibrate(made)
        if has_confidence:
            more["confidence"] = calibrated.confidence.round(6)
        if made.values is not None:
            more["predicted_value"] = made.values
        if top_k:
            more |= self._likeliest(made, calibrated.probabilities, top_k)
        if explain:
            words = [self._explanation(inputs, row) for row in range(len(inputs))]
            more["explanation"] = np.array(words, dtype=object)
        return {"predicted": self._answers(made, present, precision)} | {
            name: _spread(values, present, "" if values.dtype == object else np.nan)
            for name, values in more.items()
        }

    def threshold(self, precision: float) -> tuple[float, float]:
        """The least confidence that gives this precision, and the share of rows that have it."""
        if not 0 < precision < 1:
            raise SommelierError(f"The precision is {precision:g}. Give a share, such as 0.98.")
        if not (curve := self.precision_curve):
            raise SommelierError(f"This model cannot abstain: {self._why_uncalibrated()}")
        # The rows on which it won a contest flatter it, so they must vouch more strongly.
        rivals = self.run.get("best_of", 1) if self.run.get("calibrated_on_test", True) else 1
        if found := curve.threshold(precision, rivals):
            return found
        raise SommelierError(
            f"A precision of {precision:g} is out of reach: the model's {curve.answered[-1]:,} "
            f"held-out rows can vouch for {np.floor(curve.assured(rivals).max() * 1000) / 1000:g} "
            "at most. Ask for less, use split=cv, or train a better model or on more rows."
        )

    def columns_from(self, table: Any) -> pd.DataFrame:
        """The other columns of a `Table` or `Rows`, read in that file's own notation."""
        setting = "the model's columns"
        return pd.DataFrame({n: table.typed(n, setting, kind) for n, kind in self.columns.items()})

    def score(self, inputs: Inputs) -> Predictions:
        """The scores of rows whose texts are masked already."""
        if not len(inputs):
            return Predictions(self.task, np.empty((0, len(self.task.classes) or 1)))
        if len(inputs) > BATCH_ROWS:
            batches = pieces(len(inputs), BATCH_ROWS)
            return Predictions.joined([self.score(inputs.part(batch)) for batch in batches])
        try:
            with single_threaded_blas():
                return self.predictor.predict(inputs)
        except ModuleNotFoundError as error:
            raise missing_package(error) from error

    def calibrate(self, made: Predictions) -> Calibrated:
        if self.is_unscored:
            shares = special.softmax(made.scores, axis=1)
            return Calibrated(shares, shares.max(axis=1))
        if not self.calibration:
            raise SommelierError(f"This model gives no probabilities: {self._why_uncalibrated()}")
        return self.calibration.apply(made.scores)

    def __repr__(self) -> str:
        return f"<Sommelier model {self.run.get('name', '')!r}: {self.task.summary}>"

    def _why_uncalibrated(self) -> str:
        if not self.task.has_classes:
            return "it predicts a number. Leave out the precision and the top labels."
        return "it was saved without calibration. Repeat its run, with labelled rows to test on."

    def _batches(self, data: Any) -> Iterator[tuple[Inputs, np.ndarray]]:
        """Yield each batch's non-empty rows, with a mask of their positions."""
        is_plain = type(data) is list and all(type(t) is str and "\r" not in t for t in data)
        if is_plain and not self.columns:  # spares one text the cost of a table
            data = Inputs([text.strip() for text in data])
        elif not isinstance(data, Inputs):
            data = Inputs(*self._from_table(_as_table(data)))
        for first in range(0, len(data) or 1, BATCH_ROWS):
            batch = data.part(slice(first, first + BATCH_ROWS))
            present = np.array([bool(text or self.columns) for text in batch.texts], dtype=bool)
            texts = list(compress(batch.texts, present))
            yield Inputs(self.mask.transform(texts), batch.columns), present

    def _from_table(self, table: pd.DataFrame) -> tuple[list[str], pd.DataFrame | None]:
        if not len(table):
            return [], None
        names = [str(name) for name in self.text_columns] if self.reads_text else []
        found = {name: _column(table, name) for name in [*names, *self.columns]}
        lacks_some = any(cells is None for cells in found.values())
        if len(table.columns) == 1 and not self.columns and (lacks_some or not names):
            return join_texts([table.iloc[:, 0]]).tolist(), None
        if lacks_some or not found:
            either = "" if self.columns else "one column of texts, or "
            raise SommelierError(
                f"Got the columns {', '.join(table.columns)}. Give {either}those that the model "
                f"was trained on: {', '.join(found)}."
            )
        texts = join_texts([found[name] for name in names]).tolist() if names else [""] * len(table)
        notation = Notation(usual=deepcopy(self.layout.get("options", {})))
        columns = {name: notation.read(found[name], kind) for name, kind in self.columns.items()}
        return texts, pd.DataFrame(columns) if columns else None

    def _answers(self, made: Predictions, present: np.ndarray, precision: float | None) -> Any:
        predicted, answered = made.predicted, present
        if precision is not None:
            sure = self.threshold(precision)[0] <= self.calibrate(made).confidence
            predicted, answered = predicted[sure], _spread(sure, present, False)
        return _spread(predicted, answered, self.task.blank)

    def _likeliest(
        self, made: Predictions, probabilities: np.ndarray, count: int
    ) -> dict[str, np.ndarray]:
        columns, rows = {}, np.arange(len(probabilities))
        labels = np.array(self.task.classes, object)
        ranking = np.lexsort((-made.scores, -probabilities))  # tiny probabilities round to 0
        for rank, picks in enumerate(ranking.T[:count], 1):
            columns[f"top{rank}_label"] = np.where(made.answered, labels[picks], "")
            columns[f"top{rank}_score"] = probabilities[rows, picks].round(6)
        return columns

    def _explanation(self, inputs: Inputs, row: int) -> str:
        def score(texts: list[str]) -> Predictions:
            return self.score(Inputs(texts, inputs.take(np.full(len(texts), row)).columns))

        found = explain(inputs.texts[row], score)
        return ", ".join(f"{word} ({moved:+.2g})" for word, moved in found)


def missing_package(error: ModuleNotFoundError) -> SommelierError:
    return SommelierError(
        f'This model needs "{error.name}", which is not installed. Install the packages in the '
        "model's requirements.txt."
    )


def _as_table(data: Any) -> pd.DataFrame:
    data = _without_arrays(as_pandas(data))
    if isinstance(data, dict):
        data = {name: list(v) if is_list_like(v) else [v] for name, v in data.items()}
    elif not is_list_like(data):
        data = [data]
    table = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, dtype=object)
    return table.rename(columns=str).reset_index(drop=True)


def _column(table: pd.DataFrame, name: str) -> Any:
    """The cells that training would find by this name, or None."""
    alike = matching(table, name)
    cells = table[alike[0]] if len(alike) == 1 else at_path(table, name, "the table")
    return None if cells is None else without_short_lists(cells)


def _without_arrays(data: Any) -> Any:
    """Plain lists and values. MLflow's server wraps every cell in an array, even a null."""
    if isinstance(data, np.ndarray):
        return _without_arrays(data.tolist()) if data.dtype.kind != "M" else data
    if isinstance(data, dict):
        return {name: _without_arrays(value) for name, value in data.items()}
    return list(map(_without_arrays, data)) if isinstance(data, list) else data


def _spread(values: np.ndarray, present: np.ndarray, blank: Any) -> np.ndarray:
    if len(values) == len(present):
        return values
    spread = np.full((len(present), *values.shape[1:]), blank, dtype=values.dtype)
    spread[present] = values
    return spread
