"""From rows to one matrix: tokens, a block from each extractor, and the blocks joined."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, as_matrix, equalising_scales, join
from sommelier.learners.base import Inputs, Targets
from sommelier.learners.component import Component
from sommelier.support import cache, progress, stopwatch
from sommelier.support.digests import digest
from sommelier.text.corpus import Corpus


@dataclass(eq=False)
class Step:
    """A fitted tokeniser or extractor. Steps with the same key give the same output."""

    estimator: Any
    key: str = ""

    @property
    def identity(self) -> object:
        return self.key or id(self)

    def __getstate__(self) -> dict[str, Any]:
        return {"estimator": self.estimator}


@dataclass(frozen=True)
class Features:
    """Fitted extractors. With none, the features are the texts themselves."""

    tokenizer: Step
    extractors: dict[str, Step]
    scales: dict[str, float]

    def transform(self, inputs: Inputs) -> Matrix:
        if not self.extractors:
            return np.array(inputs.texts, dtype=object)
        blocks = {name: self._block(name, inputs) for name in self.extractors}
        return join(blocks, self.scales)

    def names(self) -> list[str]:
        several = len(self.extractors) > 1
        return [
            f"{block}: {name}" if several else str(name)
            for block, step in self.extractors.items()
            for name in step.estimator.get_feature_names_out()
        ]

    def unfitted(self) -> "Extraction":
        """Keeps the blocks' scales, which more rows would hardly move."""
        steps = {"": self.tokenizer, **self.extractors}
        parts = {name: Component(clone(s.estimator), str(id(s))) for name, s in steps.items()}
        return Extraction(parts.pop(""), parts, equalise=False, weights=self.scales)

    def _block(self, name: str, inputs: Inputs) -> Matrix:
        step = self.extractors[name]

        def transform() -> Matrix:
            return as_matrix(
                step.estimator.transform(_given(step.estimator, self.tokenizer, inputs))
            )

        with stopwatch.stage("features"):
            return _shared("matrices", step.key, step.identity, inputs, transform)


@dataclass(frozen=True)
class Extraction:
    """Unfitted extractors, and how their blocks are joined."""

    text: Component
    extractors: dict[str, Component]
    equalise: bool = True
    weights: dict[str, float] = field(default_factory=dict)
    fit_on_train: bool = True

    def fit(self, inputs: Inputs, targets: Targets) -> tuple[Features, dict[str, Matrix]]:
        """The fitted extractors, and their blocks for these rows."""
        steps, blocks = self.fit_blocks(inputs, targets)
        with stopwatch.stage("features"):
            scales = equalising_scales(blocks) if self.equalise and len(blocks) > 1 else {}
        scales = {name: scales.get(name, 1.0) * self.weights.get(name, 1.0) for name in blocks}
        return Features(self._tokenizer(inputs), steps, scales), blocks

    def fit_blocks(
        self, inputs: Inputs, targets: Targets
    ) -> tuple[dict[str, Step], dict[str, Matrix]]:
        steps, blocks = {}, {}
        with stopwatch.stage("features"):
            for name in self.extractors:
                steps[name], blocks[name] = self._fitted(name, inputs, targets)
        return steps, blocks

    def _tokenizer(self, inputs: Inputs) -> Step:
        def fit() -> Step:
            tokenizer = clone(self.text.estimator).fit([])
            self.text.files.check()
            return Step(tokenizer, self.text.digest)

        return (inputs.source or inputs).remember(self.text.digest, fit)

    def _fitted(self, name: str, inputs: Inputs, targets: Targets) -> tuple[Step, Matrix]:
        tokenizer = self._tokenizer(inputs)
        component = self.extractors[name]
        seen = inputs if self.fit_on_train else inputs.source or inputs
        # Sommelier's extractors ignore the labels, but a user's may learn from them.
        labels = None if component.ignores_labels else targets.digest
        key = digest([tokenizer.key, component.digest, self.fit_on_train, labels])

        def fit() -> tuple[Any, Matrix]:
            extractor = clone(component.estimator)
            with progress.task(f"Extracting {name}"):
                block = _fit_transform(extractor, given, targets.y if seen is inputs else None)
            component.files.check()
            if block.shape[0] != len(seen):
                raise SommelierError(
                    f"features.{name} gave {block.shape[0]:,} rows for {len(seen):,} texts. "
                    "Its transform() must return one row per text."
                )
            return extractor, block if seen is inputs else block[inputs.positions]

        given = _given(component.estimator, tokenizer, seen)
        extractor, block = _shared("features", key, key, inputs, fit)
        step = Step(extractor, digest([key, inputs.digest]) if inputs.digest else "")
        return inputs.remember(("step", key), lambda: step), block


def _given(extractor: Any, tokenizer: Step, inputs: Inputs) -> list[str] | pd.DataFrame:
    if getattr(extractor, "takes_columns", False):
        return inputs.columns
    if not getattr(extractor, "takes_tokens", True):
        return inputs.texts
    if source := inputs.source:
        return _tokens(tokenizer, source).take(inputs.positions)
    return _tokens(tokenizer, inputs)


def _tokens(tokenizer: Step, inputs: Inputs) -> Corpus:
    def tokenize() -> dict[str, Any]:
        """Without the texts, which the cache need not hold again."""
        with progress.task("Tokenising"):
            return vars(tokenizer.estimator.transform(inputs.texts))

    with stopwatch.stage("text"):
        tokens = _shared("tokens", tokenizer.key, tokenizer.identity, inputs, tokenize)
        return Corpus(inputs.texts, **tokens)


def _shared(
    stage: str, key: str, identity: object, inputs: Inputs, compute: Callable[[], Any]
) -> Any:
    """Computed once for these rows: in memory, and on disk if rows and step have digests."""
    if key and inputs.digest:
        return inputs.remember(
            (stage, identity), lambda: cache.cached(stage, [key, inputs.digest], compute)
        )
    return inputs.remember((stage, identity), compute)


def _fit_transform(extractor: Any, given: Any, y: np.ndarray | None) -> Matrix:
    if hasattr(extractor, "fit_transform"):
        return as_matrix(extractor.fit_transform(given, y))
    extractor.fit(given, y)
    return as_matrix(extractor.transform(given))
