"""A cross-validated search over a model's settings, on training rows only."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from pydantic import Field, PositiveInt, field_validator
from sklearn.base import clone
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import ParameterGrid

from sommelier.data.splits import Fold, Strata
from sommelier.errors import SommelierError, describe
from sommelier.learners.examples import Examples
from sommelier.support import progress
from sommelier.support.options import Options
from sommelier.support.parallel import cores

Candidate = dict[str, Any]


@dataclass(frozen=True)
class Tuned:
    chosen: Candidate
    trials: pd.DataFrame


class Search(Options):
    space: dict[str, list[Any]]
    folds: int = Field(ge=2)
    sample: PositiveInt | None
    metric: Literal["f1_macro", "accuracy"]

    @field_validator("space", mode="before")
    @classmethod
    def _listed(cls, space: dict[str, Any]) -> dict[str, list[Any]]:
        return {name: v if isinstance(v, list) else [v] for name, v in space.items()}

    @abstractmethod
    def candidates(self, seed: int) -> list[Candidate]: ...

    def run(self, model: Any, examples: Examples, strata: Strata, seed: int) -> Tuned:
        rows = strata.sample(np.arange(len(examples.labels)), self.sample, seed)
        examples, strata = examples.take(rows), strata.take(rows)
        folds = strata.folds(np.arange(len(rows)), self.folds, seed)
        if any(len(set(examples.labels[fold.train])) < 2 for fold in folds):
            raise SommelierError(
                f"{len(rows):,} training rows are too few to tune on: a fold is left with one "
                "class. Raise tune.sample, lower tune.folds, or use tune=none."
            )
        candidates = self.candidates(seed)
        fits = [(candidate, fold) for candidate in candidates for fold in folds]
        scores = []
        # Processes, not threads: some models draw from a generator that a process shares.
        with (
            progress.task(f"Tuning: {len(fits):,} fits", len(fits)) as advance,
            parallel_config("loky", inner_max_num_threads=1),
        ):
            work = (delayed(_score)(model, *fit, examples, self.metric) for fit in fits)
            for score in Parallel(cores(), return_as="generator", max_nbytes=None)(work):
                scores.append(score)
                advance(1)
        by_fold = np.reshape(scores, (len(candidates), len(folds)))
        trials = pd.DataFrame(candidates).assign(mean=by_fold.mean(axis=1), std=by_fold.std(axis=1))
        return Tuned(candidates[int(trials["mean"].argmax())], trials)


class GridSearch(Search):
    def candidates(self, seed: int) -> list[Candidate]:
        return list(ParameterGrid(self.space))


class RandomSearch(Search):
    trials: PositiveInt

    def candidates(self, seed: int) -> list[Candidate]:
        random = np.random.RandomState(seed)
        drawn = [
            {name: _draw(values, random) for name, values in self.space.items()}
            for _ in range(self.trials)
        ]
        return [
            candidate for index, candidate in enumerate(drawn) if candidate not in drawn[:index]
        ]


def _draw(values: list[Any], random: np.random.RandomState) -> Any:
    """Positive decimals give a range to draw from on a log scale; others are picked as listed."""
    positive = all(type(value) in (int, float) and value > 0 for value in values)
    if positive and any(type(value) is float for value in values):
        return float(f"{np.exp(random.uniform(*np.log([min(values), max(values)]))):.3g}")
    return values[random.randint(len(values))]


def _score(model: Any, settings: Candidate, fold: Fold, examples: Examples, metric: str) -> float:
    held = examples.take(fold.test)
    try:
        predicted = examples.take(fold.train).fit(model, settings).predict(held.matrix)
    except ValueError as error:
        raise SommelierError(
            f"The search failed at {settings}. Take these values out of model.search. "
            + describe(error)
        ) from error
    if metric == "accuracy":
        return float(accuracy_score(held.labels, predicted))
    present = np.unique(held.labels)
    return float(f1_score(held.labels, predicted, labels=present, average="macro", zero_division=0))


def check_space(space: dict[str, list[Any]], model: Any, name: str) -> None:
    if not space:
        raise SommelierError(
            f"model={name} has no settings left to search. List some values, as in "
            "model.search.C=[1,10], or use tune=none."
        )
    for setting, values in space.items():
        for value in values:
            try:
                candidate = clone(model).set_params(**{setting: value})
                if hasattr(candidate, "_parameter_constraints"):
                    candidate._validate_params()
            except (ValueError, TypeError) as error:
                raise SommelierError(f"model.search.{setting} is not valid. {error}") from None
