"""A 95% interval for macro F1, drawn from the confusion counts."""

import numpy as np
from scipy import sparse, special

from sommelier.evaluation.outcomes import Outcomes, f1

DRAWS = 2000
PRIOR = 0.5  # imaginary hits, and as many misses, per class
MOST_GROUPS = 1000  # more are merged at random, which is still a valid grouping
CHUNK = 250


def f1_interval(outcomes: Outcomes) -> tuple[float, float]:
    """Dirichlet draws over confusion cells, or over groups. Always contains the score itself."""
    random = np.random.default_rng(0)
    present = outcomes.support > 0
    per_class = outcomes.f1[present]
    widening = _few_groups_widening(outcomes)
    if not np.isfinite(widening):
        return 0.0, 1.0

    sizes, hits, errors = _units(outcomes, random)
    hits, errors = hits[present], errors[present]
    draws = np.hstack([_draw(sizes, hits, errors, random) for _ in range(DRAWS // CHUNK)])

    # The prior pulls each class towards the middle. That rescues a rare class, but the pulls of
    # many classes add up while their noise averages out, so they are added in quadrature.
    means = draws.mean(axis=1)
    pulls = means - per_class
    squared = np.sum(pulls * np.abs(pulls))
    pull = np.sign(squared) * np.sqrt(np.abs(squared)) / len(per_class)

    score = per_class.mean()
    noise = (draws - means[:, None]).mean(axis=0)
    low, high = score + pull + widening * np.quantile(noise, [0.025, 0.975])
    return float(np.clip(low, 0, score)), float(np.clip(high, score, 1))


def _units(
    outcomes: Outcomes, random: np.random.Generator
) -> tuple[np.ndarray, sparse.csr_array, sparse.csr_array]:
    """What is reweighted: each unit's Dirichlet parameter, and its hits and errors per class."""
    if outcomes.groups is not None:
        merged = random.permutation(outcomes.groups.max() + 1) % MOST_GROUPS
        hits, errors = outcomes.tallies(merged[outcomes.groups])
        return np.ones(hits.shape[1]), hits, errors
    true, predicted = np.nonzero(outcomes.confusion)
    cells = Outcomes(true, predicted, outcomes.n_classes)
    return outcomes.confusion[true, predicted], *cells.tallies(np.arange(len(true)))


def _draw(
    sizes: np.ndarray,
    hits: sparse.csr_array,
    errors: sparse.csr_array,
    random: np.random.Generator,
) -> np.ndarray:
    """F1 per class (rows) and draw (columns). F1 is a ratio, so the weights need no norming."""
    weights = random.standard_gamma(sizes[:, None], (len(sizes), CHUNK))
    # Half a squared normal is Gamma(1/2), and several times quicker to draw.
    prior_hits, prior_errors = PRIOR * random.standard_normal((2, hits.shape[0], CHUNK)) ** 2
    return f1(hits @ weights + prior_hits, errors @ weights + prior_errors)


def _few_groups_widening(outcomes: Outcomes) -> float:
    """Student's correction: a few groups understate their own spread."""
    if outcomes.groups is None:
        return 1.0
    sizes = np.bincount(outcomes.groups).astype(float)
    count = sizes.sum() ** 2 / np.sum(sizes**2)
    if count <= 1:
        return np.inf
    student = special.stdtrit(count - 1, 0.975) / special.ndtri(0.975)
    return float(student * np.sqrt((count + 1) / (count - 1)))
