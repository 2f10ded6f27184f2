"""What a run produces and saves: raw text in, label out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, as_matrix, join
from sommelier.support.parallel import pieces
from sommelier.text.mask import Mask

BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Predictions:
    labels: NDArray[np.object_]
    scores: NDArray[np.float64] | None
    """Rows × classes: probabilities where the model has them, else decision values."""
    confidence: NDArray[np.float64]
    """The score of each predicted label."""


@dataclass
class TextClassifier:
    mask: Mask
    tokenizer: Any
    extractors: dict[str, Any]
    scales: dict[str, float]
    model: Any
    classes_: NDArray[np.object_]
    layout: dict[str, Any]

    @property
    def text_columns(self) -> list[int | str]:
        return self.layout["text_columns"]

    def predict(self, texts: Iterable[str]) -> NDArray[np.object_]:
        return self.classify(texts).labels

    def classify(self, texts: Iterable[str]) -> Predictions:
        texts = [text.strip() for text in texts]
        if not texts:
            return Predictions(np.empty(0, object), np.empty((0, len(self.classes_))), np.empty(0))
        with threadpool_limits(1):
            batches = [
                self.classify_matrix(self.features(texts[rows]))
                for rows in pieces(len(texts), BATCH_ROWS)
            ]
        scores = [batch.scores for batch in batches if batch.scores is not None]
        return Predictions(
            np.concatenate([batch.labels for batch in batches]),
            np.vstack(scores) if scores else None,
            np.concatenate([batch.confidence for batch in batches]),
        )

    def answers(self, texts: pd.Series, top_k: int) -> pd.DataFrame:
        """The column `predicted`, then top1_label, top1_score and so on. Empty texts get none."""
        classes = self.classes_
        present = texts[texts != ""]
        predictions = self.classify(present.tolist())
        labels, scores = predictions.labels, predictions.scores
        columns = {"predicted": pd.Series(labels, present.index, dtype="str")}
        if top_k:
            if scores is None:
                raise SommelierError("This model gives no scores. Leave out --top-k, or set --run.")
            # The prediction leads even where a model's vote and its scores disagree.
            ranking = np.lexsort((-scores, classes != labels[:, None]))
            for rank, picks in enumerate(ranking.T[:top_k], 1):
                picked = scores[np.arange(len(picks)), picks].round(6)
                columns[f"top{rank}_label"] = pd.Series(classes[picks], present.index, dtype="str")
                columns[f"top{rank}_score"] = pd.Series(picked, present.index)
        return pd.DataFrame(columns).reindex(texts.index)

    def features(self, texts: list[str]) -> Matrix:
        corpus = self.tokenizer.transform(self.mask.transform(texts))
        blocks = {name: as_matrix(each.transform(corpus)) for name, each in self.extractors.items()}
        return join(blocks, self.scales)

    def feature_names(self) -> list[str]:
        several = len(self.extractors) > 1
        return [
            f"{block}: {name}" if several else str(name)
            for block, extractor in self.extractors.items()
            for name in extractor.get_feature_names_out()
        ]

    def classify_matrix(self, matrix: Matrix) -> Predictions:
        scores = self._scores(matrix)
        if scores is not None and getattr(self.model, "predicts_top_score", False):
            return Predictions(self.classes_[scores.argmax(axis=1)], scores, scores.max(axis=1))
        labels = np.asarray(self.model.predict(matrix)).ravel().astype(object)
        if scores is None:
            return Predictions(labels, None, np.full(len(labels), np.nan))
        column = {label: index for index, label in enumerate(self.classes_)}
        confidence = scores[np.arange(len(labels)), [column[label] for label in labels]]
        return Predictions(labels, scores, confidence)

    def _scores(self, matrix: Matrix) -> NDArray[np.float64] | None:
        if hasattr(self.model, "predict_proba"):
            return np.asarray(self.model.predict_proba(matrix), dtype=float)
        if not hasattr(self.model, "decision_function"):
            return None
        values = np.asarray(self.model.decision_function(matrix), dtype=float)
        if values.ndim == 1:
            return np.column_stack([-values, values])
        per_pair = getattr(self.model, "decision_function_shape", None) == "ovo"
        return None if per_pair else values
