"""From rows to one matrix: tokens, a block from each fitted extractor, and the blocks joined."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sommelier.features.blocks import Matrix, as_matrix, join
from sommelier.prediction.inputs import Inputs
from sommelier.support import progress, stopwatch
from sommelier.text.corpus import Corpus


@dataclass(eq=False)
class Step:
    """A fitted tokeniser or extractor. Steps with the same key give the same output."""

    estimator: Any
    key: str = ""

    @property
    def identity(self) -> object:
        return self.key or id(self)


@dataclass(frozen=True)
class Features:
    """Fitted extractors. With none, the features are the texts themselves."""

    tokenizer: Step
    extractors: dict[str, Step]
    scales: dict[str, float]

    def transform(self, inputs: Inputs) -> Matrix:
        if not self.extractors:
            return np.array(inputs.texts, dtype=object)
        blocks = {name: self.block(name, inputs) for name in self.extractors}
        return join(blocks, self.scales)

    def names(self) -> list[str]:
        several = len(self.extractors) > 1
        return [
            f"{block}: {name}" if several else str(name)
            for block, step in self.extractors.items()
            for name in step.estimator.get_feature_names_out()
        ]

    def block(self, name: str, inputs: Inputs) -> Matrix:
        step = self.extractors[name]

        def transform() -> Matrix:
            return as_matrix(
                step.estimator.transform(input_for(step.estimator, self.tokenizer, inputs))
            )

        with stopwatch.stage("features"):
            return inputs.shared("matrices", step.key, step.identity, transform)


def input_for(extractor: Any, tokenizer: Step, inputs: Inputs) -> list[str] | pd.DataFrame:
    """What an extractor reads of some rows: other columns, plain texts or tokenised texts."""
    if getattr(extractor, "takes_columns", False):
        return inputs.columns
    if not getattr(extractor, "takes_tokens", True):
        return inputs.texts
    if source := inputs.source:
        return _tokens(tokenizer, source).take(inputs.positions)
    return _tokens(tokenizer, inputs)


def _tokens(tokenizer: Step, inputs: Inputs) -> Corpus:
    def tokenize() -> dict[str, Any]:
        """The corpus's fields, less the texts, which the cache need not hold again."""
        with progress.task("Tokenising"):
            return vars(tokenizer.estimator.transform(inputs.texts))

    with stopwatch.stage("text"):
        tokens = inputs.shared("tokens", tokenizer.key, tokenizer.identity, tokenize)
        return Corpus(inputs.texts, **tokens)
