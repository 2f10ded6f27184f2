"""Models that have out-of-fold scores but are not yet fitted: blending them, and their report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from sommelier.errors import first_few
from sommelier.learners.base import HeldOut, Predictor, Targets
from sommelier.learners.thresholds import banding
from sommelier.learners.weighing import weigh
from sommelier.prediction.predictors import Blend

_EVIDENCE = 2.0
"""The drop in summed loss that luck alone seldom gives one more weight."""
_BLOCKS = 20


@dataclass(frozen=True)
class Candidate:
    model: str
    features: str
    held: HeldOut
    finish: Callable[[], Predictor]
    """Fits it on all rows."""
    members: tuple[tuple["Candidate", float], ...] = ()
    """For a blend, every candidate that was tried, with its share of the weight."""

    def tried(self, share: float = 1.0) -> list[tuple["Candidate", float]]:
        """The single models within nested blends, with their shares of the whole."""
        return [leaf for m, own in self.members for leaf in m.tried(share * own)] or [(self, share)]


def _on(held: HeldOut, rows: np.ndarray) -> HeldOut:
    return HeldOut(rows, held.predictions.take(held.rows.searchsorted(rows)))


def blended(targets: Targets, candidates: list[Candidate]) -> Candidate:
    """Blend the candidates, unless the best one alone clearly beats the blend out of fold."""
    rows = reduce(np.intersect1d, [candidate.held.rows for candidate in candidates])
    blend = _weighed(targets, candidates, rows)
    best = max(candidates, key=lambda each: _merit(targets, each))
    alone = _weighed(targets, [best], rows)
    if not _clearly_beats(targets, alone, blend):
        return blend
    return replace(alone, members=tuple((each, float(each is best)) for each in candidates))


def _clearly_beats(targets: Targets, first: Candidate, second: Candidate) -> bool:
    """Whether the first leads by two standard errors, in a jackknife over blocks of rows."""
    task, y = targets.task, targets.y[first.held.rows]
    decided = [task.decide(each.held.predictions.scores) for each in (first, second)]

    def lead(kept: np.ndarray) -> float:
        one, other = (task.measure(y[kept], own[kept])[task.ranking.name] for own in decided)
        return task.ranking.merit(one - other)

    blocks = np.arange(len(y)) % _BLOCKS
    if (whole := lead(blocks >= 0)) <= 0 or len(y) < _BLOCKS:
        return False
    each = [lead(blocks != block) for block in range(_BLOCKS)]
    return bool(whole > 2 * np.std(each) * np.sqrt(_BLOCKS - 1))


def _weighed(targets: Targets, candidates: list[Candidate], rows: np.ndarray) -> Candidate:
    """The weighted sum of the candidates, with the weights fitted on these rows."""
    task = targets.task
    made = [_on(candidate.held, rows).predictions for candidate in candidates]
    found = weigh(task, targets.y[rows], [own.scores_for(task) for own in made])
    taken = [place for place in np.argsort(-found.shares, kind="stable") if found.shares[place]]
    blend = Blend(task, [], found.weights[taken].tolist(), found.offsets)

    def finish() -> Predictor:
        return replace(blend, members=[candidates[place].finish() for place in taken])

    held = HeldOut(rows, blend.combine([made[place] for place in taken]))
    return Candidate("blend", "", held, finish, tuple(zip(candidates, found.shares, strict=True)))


def joined(targets: Targets, first: Candidate, second: Candidate) -> Candidate:
    """Blend the two if the second lowers the loss by more than luck would; else keep the first."""
    task, rows = targets.task, np.intersect1d(first.held.rows, second.held.rows)
    both = [_on(each.held, rows).predictions.scores_for(task) for each in (first, second)]
    without, together = (weigh(task, targets.y[rows], own).loss for own in (both[:1], both))
    if without - together > _EVIDENCE:
        return blended(targets, [first, second])
    return replace(first, members=((first, 1.0), (second, 0.0)))


def with_bands(
    targets: Targets, classes: Candidate, number: Candidate, values: np.ndarray
) -> Candidate:
    """For graded labels: the classifier, a regression cut into bands, or their blend."""
    rows, made = number.held.rows, number.held.predictions
    cut = banding(made, targets.take(rows), values[rows])
    held = HeldOut(rows, cut(None).of(made))
    bands = Candidate("bands", "", held, lambda: cut(number.finish()), number.members)
    both = joined(targets, classes, bands)
    rows = np.intersect1d(rows, both.held.rows)
    alone, together = (replace(each, held=_on(each.held, rows)) for each in (bands, both))
    if _merit(targets, alone) < _merit(targets, together):
        return both
    return replace(bands, members=((classes, 0.0), (bands, 1.0)))


def _merit(targets: Targets, candidate: Candidate) -> float:
    return targets.task.ranking.merit(_score(targets, candidate)[1])


def _score(targets: Targets, candidate: Candidate) -> tuple[str, float]:
    rows, made = candidate.held.rows, candidate.held.predictions
    task, scores = made.task, made.scores
    y = ((not task.has_classes and targets.as_number()) or targets).y
    if task.needs_thresholds and not candidate.members:
        scores = scores + task.best_offsets(y[rows], scores)
    return task.ranking.name, task.measure(y[rows], task.decide(scores))[task.ranking.name]


def _name(targets: Targets, candidate: Candidate) -> str:
    is_number = type(candidate.held.predictions.task) is not type(targets.task)
    return candidate.model + " of the number" * is_number


def trials_table(targets: Targets, best: Candidate) -> pd.DataFrame:
    lines = [
        (
            _name(targets, each),
            each.features,
            len(each.held.rows),
            *_score(targets, each),
            round(share, 3),
        )
        for each, share in [(best, 1.0), *sorted(best.tried(), key=lambda pair: -pair[1])]
    ]
    return pd.DataFrame(lines, columns=["model", "features", "rows", "metric", "score", "share"])


def summary_of(targets: Targets, best: Candidate, trials: pd.DataFrame, rows: int) -> str:
    ranking, tried = targets.task.ranking, trials[1:]
    names = (tried["model"] + " on " + tried["features"]).str.removesuffix(" on ")
    alone = tried["score"][tried["metric"] == ranking.name].map(ranking.merit).idxmax()
    taken = [
        f"{name} ({share:.0%})" for name, share in zip(names, tried["share"], strict=True) if share
    ]
    return (
        f"Tried {len(tried)} candidates on {rows:,} out-of-fold training rows.\n"
        f"Best alone: {names[alone]}, {ranking.title} {tried['score'][alone]:.3f}.\n"
        f"The blend, at {trials['score'][0]:.3f}: {first_few(taken, 2)}."
    )
