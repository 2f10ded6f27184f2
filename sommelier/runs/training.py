"""Fitting features and model on one fold's training rows, and predicting its other rows."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.data.splits import Fold, Positions
from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, as_matrix, equalising_scales, join
from sommelier.learners.examples import Examples
from sommelier.learners.search import Tuned
from sommelier.saving.model import TextClassifier
from sommelier.support import progress, stopwatch
from sommelier.support.cache import cached
from sommelier.text.corpus import Corpus


@dataclass(frozen=True)
class Extracted:
    extractor: Any
    train: Matrix
    held: Matrix | None
    """The validation rows, then the test rows."""


@dataclass(frozen=True)
class Trained:
    classifier: TextClassifier
    tuned: Tuned | None
    validation: pd.DataFrame | None
    test: pd.DataFrame | None


class Trainer:
    def __init__(self, config: RunConfig, dataset: Dataset) -> None:
        self.config = config
        self.dataset = dataset
        self.tokenizer = clone(config.text.estimator).fit([])

    def train_folds(self) -> list[Trained]:
        folds = self.dataset.folds
        if len(folds) == 1:
            return [self.train(folds[0])]
        trained = []
        with progress.task(f"{len(folds)} folds", len(folds)) as advance:
            for fold in folds:
                trained.append(self.train(fold))
                advance(1)
        return trained

    def train(self, fold: Fold) -> Trained:
        config = self.config
        with stopwatch.stage("features"):
            blocks = {name: self._extracted(name, fold) for name in config.features}
            matrices = {name: block.train for name, block in blocks.items()}
            scales = self._scales(matrices)
            examples = self._examples(matrices, scales, fold.train)
        tuned = None
        if config.search:
            with stopwatch.stage("tune"):
                strata = self.dataset.strata.take(fold.train)
                tuned = config.search.run(
                    config.model.estimator, examples, strata, config.general.seed
                )
        with stopwatch.stage("fit"), progress.task("Fitting the model"):
            model = examples.fit(config.model.estimator, tuned.chosen if tuned else {})
        classifier = TextClassifier(
            mask=self.dataset.mask,
            tokenizer=self.tokenizer,
            extractors={name: block.extractor for name, block in blocks.items()},
            scales=scales,
            model=model,
            classes_=np.unique(examples.labels).astype(object),
            layout=self.dataset.layout,
        )

        def predict(rows: Positions, start: int) -> pd.DataFrame | None:
            if not len(rows):
                return None
            held = {
                n: b.held[start : start + len(rows)]
                for n, b in blocks.items()
                if b.held is not None
            }
            with stopwatch.stage("predict"):
                return self._predictions(classifier, join(held, scales), rows)

        test = predict(fold.test, len(fold.validation)) if config.recipe.split.scores_test else None
        return Trained(classifier, tuned, predict(fold.validation, 0), test)

    @cached_property
    def _texts_digest(self) -> str:
        return self.dataset.texts_digest + self.config.text.digest

    @cached_property
    def _corpus(self) -> Corpus:
        def tokenize() -> Corpus:
            with progress.task("Tokenising"):
                return self.tokenizer.transform(self.dataset.rows["masked"].tolist())

        with stopwatch.stage("text"):
            return cached("tokens", self._texts_digest, tokenize)

    def _extracted(self, name: str, fold: Fold) -> Extracted:
        component, on_train = self.config.features[name], self.config.recipe.rules.fit_on_train
        held = np.concatenate([fold.validation, fold.test])

        def extract() -> Extracted:
            extractor, corpus = clone(component.estimator), self._corpus
            with progress.task(f"Extracting {name}"):
                if on_train:
                    labels = self.dataset.labels(fold.train)
                    train = _fit_transform(extractor, corpus.take(fold.train), labels)
                else:
                    train = _fit_transform(extractor, corpus, None)[fold.train]
                rest = as_matrix(extractor.transform(corpus.take(held))) if len(held) else None
            return Extracted(extractor, train, rest)

        # Labels are in the key because a user's extractor may learn from them.
        parts = (fold.train, held, self.dataset.strata.labels[fold.train])
        rows = [hashlib.sha256(part.tobytes()).hexdigest() for part in parts]
        key = [self._texts_digest, component.digest, on_train, rows, self.dataset.classes]
        return cached("features", key, extract)

    def _scales(self, matrices: dict[str, Matrix]) -> dict[str, float]:
        blocks = self.config.general.blocks
        scales = equalising_scales(matrices) if blocks.scale and len(matrices) > 1 else {}
        return {name: scales.get(name, 1.0) * blocks.weights.get(name, 1.0) for name in matrices}

    def _examples(
        self, matrices: dict[str, Matrix], scales: dict[str, float], rows: Positions
    ) -> Examples:
        model = self.config.model
        for name, matrix in matrices.items():
            if matrix.shape[0] != len(rows):
                raise SommelierError(
                    f"features.{name} gave {matrix.shape[0]:,} rows for {len(rows):,} texts. "
                    "Its transform() must return one row per text."
                )
            model.check_features(self.config.job.choice("model"), name, matrix.min())
        values = self.dataset.rows["value"].to_numpy()[rows] if model.needs_values else None
        return Examples(join(matrices, scales), self.dataset.labels(rows), values)

    def _predictions(
        self, classifier: TextClassifier, matrix: Matrix, rows: Positions
    ) -> pd.DataFrame:
        made = classifier.classify_matrix(matrix)
        known = self.dataset.rows.iloc[rows]
        frame = known[["row", "text", "true"]].assign(
            predicted=pd.array(made.labels, dtype="str"), confidence=made.confidence
        )
        if "group" in known:
            frame["group"] = known["group"]
        if hasattr(classifier.model, "predict_value"):
            frame["value"] = known["value"]
            frame["predicted_value"] = classifier.model.predict_value(matrix)
        return frame


def _fit_transform(extractor: Any, corpus: Corpus, labels: np.ndarray | None) -> Matrix:
    if hasattr(extractor, "fit_transform"):
        return as_matrix(extractor.fit_transform(corpus, labels))
    extractor.fit(corpus, labels)
    return as_matrix(extractor.transform(corpus))
