"""Fitting the tokeniser and the extractors to some rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, as_matrix, equalising_scales
from sommelier.learners.base import Inputs, Targets
from sommelier.learners.component import Component
from sommelier.prediction.features import Features, Step, input_for
from sommelier.support import progress, stopwatch
from sommelier.support.digests import digest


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

        given = input_for(component.estimator, tokenizer, seen)
        on_disk = "" if getattr(component.estimator, "caches_itself", False) else key
        extractor, block = inputs.shared("features", on_disk, key, fit)
        step = Step(extractor, digest([key, inputs.digest]) if on_disk and inputs.digest else "")
        return inputs.remember(("step", key), lambda: step), block


def _fit_transform(extractor: Any, given: Any, y: np.ndarray | None) -> Matrix:
    if hasattr(extractor, "fit_transform"):
        return as_matrix(extractor.fit_transform(given, y))
    extractor.fit(given, y)
    return as_matrix(extractor.transform(given))
