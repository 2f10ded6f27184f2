"""A 95% interval for macro F1, drawn from the confusion counts."""

import numpy as np
from scipy import sparse, special

from sommelier.evaluation.outcomes import Outcomes, f1

DRAWS = 2000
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
    chunks = [_draw(sizes, hits, errors, random) for _ in range(DRAWS // CHUNK)]
    draws = np.hstack([with_prior for with_prior, _ in chunks])

    # The prior pulls each class towards the middle. That rescues a rare class, but the pulls of
    # many classes add up while their noise averages out, so they are added in quadrature.
    means = draws.mean(axis=1)
    pulls = means - per_class
    squared = np.sum(pulls * np.abs(pulls))
    pull = np.sign(squared) * np.sqrt(np.abs(squared)) / len(per_class)

    # Draws understate a small class's spread, and F1 measured on few rows runs low.
    small_class = np.sqrt(1 + 1 / outcomes.support[present])
    score = per_class.mean()
    shortfall = max(0.0, score - np.mean([plain for _, plain in chunks]))

    noise = ((draws - means[:, None]) * small_class[:, None]).mean(axis=0)
    low, high = score + pull + widening * np.quantile(noise, [0.025, 0.975]) + [0, shortfall]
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
) -> tuple[np.ndarray, float]:
    """F1 per class (rows) and draw (columns), and the mean that it would have with no prior."""
    # F1 is a ratio, so Gamma weights need no norming to act as a Dirichlet draw.
    weights = random.standard_gamma(sizes[:, None], (len(sizes), CHUNK))
    drawn_hits, drawn_errors = hits @ weights, errors @ weights
    # The prior is half a hit and half a miss. Half a squared normal is a quick Gamma(1/2).
    prior_hits, prior_errors = random.standard_normal((2, *drawn_hits.shape)) ** 2 / 2
    with_prior = f1(drawn_hits + prior_hits, drawn_errors + prior_errors)
    return with_prior, float(f1(drawn_hits, drawn_errors).mean())


def _few_groups_widening(outcomes: Outcomes) -> float:
    """Student's correction: a few groups understate their own spread."""
    if outcomes.groups is None:
        return 1.0
    count = outcomes.independent_units
    if count <= 1:
        return np.inf
    student = special.stdtrit(count - 1, 0.975) / special.ndtri(0.975)
    return float(student * np.sqrt((count + 1) / (count - 1)))
