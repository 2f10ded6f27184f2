"""`model=auto`: cross-validate a short list of candidates, and blend those that help."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from sommelier.data.strata import Fold
from sommelier.encoders.files import require_extra
from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, join
from sommelier.features.embeddings import Embeddings
from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Predictor, Targets
from sommelier.learners.candidates import (
    Candidate,
    blended,
    joined,
    summary_of,
    trials_table,
    with_bands,
)
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction
from sommelier.learners.few_labels import FewLabels, texts_to_learn_from
from sommelier.learners.pipeline import Pipeline, pooled, predict_fold
from sommelier.learners.pretrained import encoders_for
from sommelier.learners.recipes import LENGTH_WEIGHT, PRESENCE, Recipe, own_features, recipes
from sommelier.learners.self_training import MOST_FITTED
from sommelier.models.transformer import Transformer
from sommelier.prediction.predictors import Blend
from sommelier.support import progress, stopwatch
from sommelier.support.constraints import POSITIVE, SEED, at_least, setting, with_settings
from sommelier.support.parallel import thread_map
from sommelier.tasks import Predictions, Task

WORK = 2_000_000_000
"""How many feature values a candidate may train on in all folds, each counted once per output."""
_ROW_OVERHEAD = 12
_TRAINING_ROWS = (6_000, 240_000)
_KERNEL_RIDGE_ROWS = 80_000
"""With embeddings, the most rows in all folds: each fold solves for thousands of landmarks."""
_MANY_ROWS = 20_000
_FEW_PER_CLASS = 40
_SMALL_TABLE = 10_000
_HINT = "\nOn a table this small, experiments=best often scores clearly better."


@with_settings
class Auto(BaseEstimator):
    """The settings of `model=auto`.

    Args:
        folds: Of the cross-validation.
        effort: Multiplies the work that the search may do.
        embeddings: A sentence embedding model to add to the features. "auto" takes those that
            suit the language, with their inner layers.
        encoder: A pretrained encoder to fine-tune for the blend.
        random_state: Seeds the folds and the models.
    """

    folds: int = setting(4, at_least(2))
    effort: float = setting(1.0, POSITIVE)
    embeddings: str | None = setting(None, [str, None])
    encoder: str | None = setting(None, [str, None])
    random_state: int | None = setting(None, SEED)

    def learner(self, extraction: Extraction) -> Learner:
        return AutoLearner(self, extraction, self.random_state or 0)

    def inputs(self) -> list[Path]:
        """The files of the pretrained models, downloaded first if need be."""
        parts: list[Any] = [Transformer(name=self.encoder)] if self.encoder else []
        if self.embeddings == "auto":  # which models it takes depends on the texts
            for extra in ("transformer", "embeddings"):
                require_extra(extra, "experiments=best")
        elif self.embeddings:
            parts.append(Embeddings(model=self.embeddings))
        return [path for part in parts for path in part.inputs()]


@dataclass(frozen=True)
class AutoLearner(Learner):
    settings: Auto
    extraction: Extraction
    seed: int

    @property
    def uses_unlabelled(self) -> bool:  # type: ignore[override]
        """Whether it has embeddings, and no other features that the user named."""
        named = tuple(self.extraction.extractors)
        return _encoders(self.extraction) == named and bool(self.settings.embeddings or named)

    learns_from_names = uses_unlabelled

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        task = targets.task.learnt_from(targets.y)
        most = 0 if self.settings.encoder else min(_FEW_PER_CLASS * len(task.classes), MOST_FITTED)
        few = len(inputs) <= most or set(targets.descriptions) - set(task.classes)
        if not (few and task.exclusive and self.uses_unlabelled):
            return self._blend(inputs, replace(targets, task=task))
        given = self._extraction(texts_to_learn_from(inputs, targets, self.seed), task)
        kept = {name: c for name, c in given.extractors.items() if name not in ("length", PRESENCE)}
        extraction = replace(given, extractors=kept, equalise=False)
        return FewLabels(extraction, self.settings.folds, self.seed).fit(inputs, targets)

    def _blend(self, inputs: Inputs, targets: Targets) -> Fit:
        with stopwatch.stage("tune"):
            numbers = targets.as_number() if len(targets.task.classes) > 2 else None
            cheap = self._cross_validated(inputs, targets, 1 / 3 if numbers else 1)
            if numbers:
                number = self._cross_validated(inputs, numbers, 1)
                cheap = with_bands(targets, cheap, number, numbers.y)
            best = cheap
            if self.settings.encoder:
                best = joined(targets, cheap, self._fine_tuned(inputs, targets, cheap.held.rows))
        trials = trials_table(targets, best)
        with progress.task("Fitting the blend"):
            predictor = best.finish()
        summary = summary_of(targets, best, trials, len(cheap.held.rows))
        chosen = self.settings.embeddings or self.settings.encoder or self.extraction.extractors
        solved = targets.task.has_classes and trials["score"][0] > 0.95
        if len(inputs) < _SMALL_TABLE and not (chosen or solved):
            summary += _HINT
        return Fit(predictor, cheap.held, best.held, trials=trials, summary=summary)

    def _cross_validated(self, inputs: Inputs, targets: Targets, effort: float) -> Candidate:
        """The blend of the short list."""
        task, extraction = targets.task, self._extraction(inputs.texts, targets.task)
        blocks, encoders = extraction.fit_blocks(inputs, targets)[1], _encoders(extraction)
        rows, folds = self._folds(blocks, encoders, targets, effort)
        sample, named = targets.take(rows), bool(self.extraction.extractors)
        listed = list(recipes(blocks, encoders, task, len(inputs), named, self.seed))
        candidates: list[Candidate] = []
        with progress.task(f"Trying {len(listed)} candidates", len(listed) * len(folds)) as advance:

            def fit(job: tuple[Pipeline, Any], matrix: Matrix) -> Predictions:
                made = predict_fold(job[0].model, matrix, sample, job[1])
                advance(1)
                return made

            for names in dict.fromkeys(recipe.blocks for recipe in listed):
                view = replace(extraction, extractors={n: extraction.extractors[n] for n in names})
                together = [recipe for recipe in listed if recipe.blocks == names]
                pipelines = [_pipeline(recipe, view, targets, {}) for recipe in together]
                features, own = view.fit(inputs, targets)
                for name, block in own.items():
                    pipelines[0].model.check_features("auto", name, block.min())
                matrix = join({name: block[rows] for name, block in own.items()}, features.scales)
                jobs = [(pipeline, fold) for pipeline in pipelines for fold in folds]
                made = iter(thread_map(partial(fit, matrix=matrix), jobs))
                for recipe in together:
                    held = pooled(task, folds, [next(made) for _ in folds])
                    finish = partial(
                        _fitted, _pipeline(recipe, view, targets, recipe.final), inputs, targets
                    )
                    held = replace(held, rows=rows[held.rows])
                    candidates.append(Candidate(recipe.model, recipe.features, held, finish))
        return blended(targets, candidates)

    def _extraction(self, texts: list[str], task: Task) -> Extraction:
        """The named features or its own, after any embeddings, which are downloaded first."""
        extraction, model = self.extraction, self.settings.embeddings
        if not extraction.extractors:
            extraction = own_features(extraction, texts, task, self.seed)
        named = {"embeddings": Embeddings(model=model)} if model else {}
        encoders = encoders_for(texts) if model == "auto" else named
        added = {name: Component.of(each) for name, each in encoders.items()}
        weights = {"length": LENGTH_WEIGHT} | extraction.weights
        return replace(extraction, extractors=added | extraction.extractors, weights=weights)

    def _folds(
        self, blocks: dict[str, Matrix], encoders: tuple[str, ...], targets: Targets, effort: float
    ) -> tuple[np.ndarray, list[Fold]]:
        """Some rows and their folds, within the budget.

        Folds are given up before rows are: weights and class balance that were learnt from far
        fewer rows would not suit the final models.
        """
        searched = (block for name, block in blocks.items() if name not in encoders)
        values = sum(block.nnz if sparse.issparse(block) else block.size for block in searched)
        per_row = max(values / len(targets.y), 1) * (len(targets.task.classes) + _ROW_OVERHEAD)
        count = self.settings.folds
        budget = effort * np.clip(WORK / per_row, *_TRAINING_ROWS) * count / (count - 1)
        budget = self.settings.effort * min(budget, _KERNEL_RIDGE_ROWS if encoders else np.inf)
        rows = targets.sample(int(budget), self.seed)
        sample = targets.take(rows)
        folds = list(filter(sample.can_train, sample.folds(count, self.seed)))
        if not folds:
            raise SommelierError(
                f"{len(rows):,} training rows are too few for model=auto to compare candidates on. "
                "Add rows or groups, or name a model, such as model=linear_svm."
            )
        return rows, folds[: max(int(budget // len(rows)), 1)]

    def _fine_tuned(self, inputs: Inputs, targets: Targets, scored: np.ndarray) -> Candidate:
        """A fine-tuned encoder as a candidate. If the blend takes it, it is tuned on all rows.

        With many rows the first has seen nearly all of them, so the two are averaged.
        """
        encoder = Transformer(name=str(self.settings.encoder), random_state=self.seed)
        model = Component.of(encoder).adapted(targets.task, "transformer")
        pipeline = Pipeline(replace(self.extraction, extractors={}), model, "transformer")
        many = len(inputs) >= _MANY_ROWS
        count = round(len(scored) / len(inputs) * (8 if many else 4))
        test = scored[targets.take(scored).folds(count, self.seed)[0].test] if count > 1 else scored
        train = np.setdiff1d(np.arange(len(inputs)), test)
        first = _fitted(pipeline, inputs.take(train), targets.take(train))
        made = first.predict(inputs.take(test))

        def finish() -> Predictor:
            if not many:
                return _fitted(pipeline, inputs, targets)
            reseeded = replace(pipeline, model=model.changed({"random_state": self.seed ^ 1}))
            both = [first, _fitted(reseeded, inputs, targets)]
            return Blend(
                targets.task, both, [0.5, 0.5], np.zeros(max(len(targets.task.classes), 1))
            )

        return Candidate("transformer", "", HeldOut(test, made), finish)


def _encoders(extraction: Extraction) -> tuple[str, ...]:
    parts = extraction.extractors.items()
    return tuple(name for name, part in parts if isinstance(part.estimator, Embeddings))


def _pipeline(recipe: Recipe, view: Extraction, targets: Targets, more: dict[str, Any]) -> Pipeline:
    model = Component.of(recipe.estimator).changed(more).adapted(targets.task, recipe.model)
    return Pipeline(view, model, "auto")


def _fitted(pipeline: Pipeline, inputs: Inputs, targets: Targets) -> Predictor:
    return pipeline.fit(inputs, targets).predictor
