"""A cross-validated search over settings, on training rows only: the options of `tune`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from pydantic import Field, PositiveInt, field_validator
from sklearn.base import clone

from sommelier.data.strata import Fold
from sommelier.errors import SommelierError, describe
from sommelier.features.blocks import Matrix
from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Targets
from sommelier.learners.component import Component
from sommelier.learners.pipeline import Pipeline, pooled, predict_fold
from sommelier.learners.thresholds import deciding
from sommelier.support import progress, stopwatch
from sommelier.support.constraints import check_settings
from sommelier.support.options import Options
from sommelier.support.parallel import cores
from sommelier.tasks import Metric, Predictions, Task

Candidate = dict[str, Any]
Trial = Callable[[Sequence[Candidate]], list[float]]
"""Cross-validates candidates, and gives their scores, signed so that higher is better."""


class Search(Options):
    space: dict[str, list[Any]]
    folds: int = Field(ge=2)
    sample: PositiveInt | None
    metric: str | None

    @field_validator("space", mode="before")
    @classmethod
    def _listed(cls, space: dict[str, Any]) -> dict[str, list[Any]]:
        return {name: v if isinstance(v, list) else [v] for name, v in space.items()}

    @abstractmethod
    def size(self) -> int:
        """The most candidates that it tries."""

    @abstractmethod
    def explore(self, trial: Trial, seed: int) -> None: ...

    def suited_to(self, task: Task, vary: Callable[[Candidate], Pipeline], name: str) -> Self:
        """Drop the settings that have no effect on this task, as class weights on a number."""

        def matters(key: str, values: list[Any]) -> bool:
            models = {repr(vary({key: value}).model.estimator.get_params()) for value in values}
            return len(models) > 1 or len(values) == 1

        self.metric_of(task)
        space = {k: v for k, v in self.space.items() if k.startswith("features.") or matters(k, v)}
        if not space:
            check_space(space, None, name)
        return self.model_copy(update={"space": space})

    def metric_of(self, task: Task) -> Metric:
        offered = {metric.name: metric for metric in task.searchable}
        if self.metric and self.metric not in offered:
            raise SommelierError(
                f"tune.metric cannot be {self.metric!r} for this target. Set it to null or to one "
                f"of: {', '.join(offered)}."
            )
        return offered[self.metric] if self.metric else task.ranking


class GridSearch(Search):
    def size(self) -> int:
        return prod(map(len, self.space.values()))

    def explore(self, trial: Trial, seed: int) -> None:
        names = sorted(self.space)
        grid = product(*(self.space[name] for name in names))
        trial([dict(zip(names, values, strict=True)) for values in grid])


class RandomSearch(Search):
    trials: PositiveInt

    def size(self) -> int:
        return self.trials

    def explore(self, trial: Trial, seed: int) -> None:
        random = np.random.RandomState(seed)

        def draw(values: list[Any]) -> Any:
            if _is_range(values):
                return _rounded(np.exp(random.uniform(*np.log([min(values), max(values)]))))
            return values[random.randint(len(values))]

        trial([{name: draw(v) for name, v in self.space.items()} for _ in range(self.trials)])


class BayesSearch(RandomSearch):
    """Optuna's tree-structured Parzen estimator, over the space of a random search."""

    def explore(self, trial: Trial, seed: int) -> None:
        import optuna

        def suggest(asked: optuna.Trial, name: str, values: list[Any]) -> Any:
            if _is_range(values):
                return _rounded(asked.suggest_float(name, min(values), max(values), log=True))
            if all(type(value) in (int, float) for value in values):
                return sorted(values)[asked.suggest_int(name, 0, len(values) - 1)]
            return values[asked.suggest_categorical(name, range(len(values)))]

        def merit(asked: optuna.Trial) -> float:
            return trial([{name: suggest(asked, name, v) for name, v in self.space.items()}])[0]

        sampler = optuna.samplers.TPESampler(n_startup_trials=max(self.trials // 4, 3), seed=seed)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            optuna.create_study(direction="maximize", sampler=sampler).optimize(merit, self.trials)
        finally:
            optuna.logging.set_verbosity(verbosity)


@dataclass(frozen=True)
class Tuned(Learner):
    """Fits the best candidate on all rows. Features are fitted on all rows for the trials too."""

    vary: Callable[[Candidate], Pipeline]
    search: Search
    seed: int

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        fits = self.search.size() * self.search.folds
        # Processes, not threads: some models draw from a generator that a process shares.
        with (
            stopwatch.stage("tune"),
            progress.task(f"Tuning: {fits:,} fits", fits) as advance,
            parallel_config("loky", inner_max_num_threads=1),
        ):
            trials = _Trials(self, inputs, targets, advance)
            self.search.explore(trials, self.seed)
        chosen, held = trials.best
        fit = deciding(self.vary(chosen), targets.task, self.seed).fit(inputs, targets)
        summary = f"The search chose {', '.join(f'{k}={v}' for k, v in chosen.items())}."
        held = fit.out_of_fold or held
        return replace(fit, out_of_fold=held, chosen=chosen, trials=trials.table(), summary=summary)


class _Trials:
    best: tuple[Candidate, HeldOut]

    def __init__(self, tuned: Tuned, inputs: Inputs, targets: Targets, advance: progress.Advance):
        self.vary, self.inputs, self.everyone = tuned.vary, inputs, targets
        self.advance, self.metric = advance, tuned.search.metric_of(targets.task)
        self.rows = targets.sample(tuned.search.sample, tuned.seed)
        self.targets = targets.take(self.rows)
        self.folds = self.targets.folds(tuned.search.folds, tuned.seed)
        if not all(map(self.targets.can_train, self.folds)):
            raise SommelierError(
                f"{len(self.rows):,} training rows are too few to tune on: a fold is left with one "
                "class. Raise tune.sample, lower tune.folds, or use tune=none."
            )
        self.tried: dict[str, tuple[Candidate, list[float]]] = {}
        self.top = -np.inf

    def __call__(self, candidates: Sequence[Candidate]) -> list[float]:
        new = {repr(c): c for c in candidates if repr(c) not in self.tried}.values()
        by_features: dict[str, list[Candidate]] = {}
        for candidate in new:
            key = repr([item for item in candidate.items() if item[0].startswith("features.")])
            by_features.setdefault(key, []).append(candidate)
        for together in by_features.values():
            self._cross_validate(together)
        return [self._merit(self.tried[repr(candidate)][1]) for candidate in candidates]

    def table(self) -> pd.DataFrame:
        candidates, scores = zip(*self.tried.values(), strict=True)
        return pd.DataFrame(candidates).assign(mean=np.mean(scores, 1), std=np.std(scores, 1))

    def _cross_validate(self, candidates: list[Candidate]) -> None:
        """Score candidates that have the same feature settings."""
        # New inputs, so that the matrices of one setting do not stay in memory for the next.
        inputs = self.inputs.fresh()
        matrix = self.vary(candidates[0]).extract(inputs, self.everyone)[1][self.rows]
        work = (
            delayed(_predict)(model, candidate, matrix, self.targets, fold)
            for candidate in candidates
            for model in [self.vary(candidate).model]
            for fold in self.folds
        )
        made = Parallel(cores(), return_as="generator", max_nbytes=None)(work)
        for each, candidate in zip(
            zip(*[made] * len(self.folds), strict=True), candidates, strict=True
        ):
            self._record(candidate, each)
            self.advance(len(each))

    def _record(self, candidate: Candidate, each: Sequence[Predictions]) -> None:
        task, y = self.everyone.task.learnt_from(self.targets.y), self.targets.y
        held = pooled(task, self.folds, each).predictions
        if task.needs_thresholds:
            held = replace(held, scores=held.scores + task.best_offsets(y, held.scores))
        decided = task.decide(held.scores)
        scores = [task.measure(y[f.test], decided[f.test])[self.metric.name] for f in self.folds]
        self.tried[repr(candidate)] = candidate, scores
        if len(self.tried) == 1 or self._merit(scores) > self.top:
            self.top, self.best = self._merit(scores), (candidate, HeldOut(self.rows, held))

    def _merit(self, scores: list[float]) -> float:
        return self.metric.merit(float(np.mean(scores)))


def _predict(
    model: Component, candidate: Candidate, matrix: Matrix, targets: Targets, fold: Fold
) -> Predictions:
    try:
        return predict_fold(model, matrix, targets, fold)
    except ValueError as error:
        raise SommelierError(
            f"The search failed at {candidate}. Take these values out of model.search. "
            + describe(error)
        ) from error


def check_space(space: dict[str, list[Any]], model: Any, name: str) -> None:
    if not space:
        raise SommelierError(
            f"model={name} has no settings left to search. List some values, as in "
            "model.search.C=[1,10], or use tune=none."
        )
    for setting, values in space.items():
        for value in values:
            try:
                check_settings(clone(model).set_params(**{setting: value}))
            except (ValueError, TypeError) as error:
                raise SommelierError(f"model.search.{setting} is not valid. {error}") from None


def _is_range(values: list[Any]) -> bool:
    """Positive decimals span a range, on a log scale. Other values are taken as listed."""
    positive = all(type(value) in (int, float) and value > 0 for value in values)
    return positive and any(type(value) is float for value in values)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
