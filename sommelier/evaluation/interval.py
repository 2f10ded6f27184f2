"""95% intervals for macro F1 and for a mean error. Both are seeded, and respect groups."""

import numpy as np
from scipy import sparse, special

from sommelier.evaluation.outcomes import Outcomes, effective_count, f1

DRAWS = 2000
MOST_GROUPS = 1000  # more are merged at random, which is still a valid grouping
CHUNK = 250


def f1_interval(outcomes: Outcomes) -> tuple[float, float]:
    """Dirichlet draws over confusion cells, rows or groups. Always contains the score itself."""
    random = np.random.default_rng(0)
    present = outcomes.present
    per_class = outcomes.counts.f1[present]
    widening = _few_groups_widening(outcomes.groups)
    if not np.isfinite(widening) or not present.any():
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
    small_class = np.sqrt(1 + 1 / outcomes.counts.support[present])
    score = per_class.mean()
    shortfall = max(0.0, score - np.mean([plain for _, plain in chunks]))

    noise = ((draws - means[:, None]) * small_class[:, None]).mean(axis=0)
    low, high = score + pull + widening * np.quantile(noise, [0.025, 0.975]) + [0, shortfall]
    return float(np.clip(low, 0, score)), float(np.clip(high, score, 1))


def mean_interval(errors: np.ndarray, groups: np.ndarray | None = None) -> tuple[float, float]:
    """For the mean of errors that are never negative: the studentised bootstrap.

    It follows the errors' skew, where Student's interval ends too low. With few rows or groups it
    can be too narrow itself, so the result also spans Student's.
    """
    random = np.random.default_rng(0)
    mean, largest = float(errors.mean()), float(errors.max())
    units = _merged(groups, len(errors), random)
    sizes, totals = np.bincount(units), np.bincount(units, errors - mean)
    count = len(sizes)
    if count == 1:
        return 0.0, largest
    spread = np.sqrt(np.sum(totals**2)) / len(errors)
    if spread <= 1e-12 * largest:
        return mean, mean

    def studentised(chosen: np.ndarray) -> np.ndarray:
        drawn, rows = totals[chosen], sizes[chosen]
        shift = drawn.sum(axis=1) / rows.sum(axis=1)
        own = np.linalg.norm(drawn - shift[:, None] * rows, axis=1) / rows.sum(axis=1)
        return shift / np.maximum(own, 1e-9 * spread)

    draws = [
        studentised(random.integers(count, size=(CHUNK, count))) for _ in range(DRAWS // CHUNK)
    ]
    low, high = np.clip(mean - spread * np.quantile(draws, [0.975, 0.025]), 0, largest)
    freedom = max(effective_count(units) - 1, 1)
    margin = special.stdtrit(freedom, 0.975) * spread * np.sqrt(1 + 1 / freedom)
    return float(max(0, min(low, mean - margin))), float(max(high, mean + margin))


def _merged(groups: np.ndarray | None, rows: int, random: np.random.Generator) -> np.ndarray:
    """Each row's unit: its group or itself, in no more than MOST_GROUPS units."""
    groups = np.arange(rows) if groups is None else groups
    return (random.permutation(groups.max() + 1) % MOST_GROUPS)[groups]


def _units(
    outcomes: Outcomes, random: np.random.Generator
) -> tuple[np.ndarray, sparse.csr_array, sparse.csr_array]:
    """What is reweighted: each unit's Dirichlet parameter, and its hits and errors per class."""
    classes, rows = outcomes.true.shape
    if outcomes.groups is None and outcomes.one_label_each:
        true, predicted = np.nonzero(outcomes.confusion)
        sizes = outcomes.confusion[true, predicted]
        counts = Outcomes.of_codes(true, predicted, classes).counts_by(np.arange(len(true)))
    else:
        counts = outcomes.counts_by(_merged(outcomes.groups, rows, random))
        sizes = np.ones(counts.support.shape[1])
    return sizes, counts.true_positives, counts.errors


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


def _few_groups_widening(groups: np.ndarray | None) -> float:
    """Student's correction: a few groups understate their own spread."""
    if groups is None:
        return 1.0
    count = effective_count(groups)
    if count <= 1:
        return np.inf
    student = special.stdtrit(count - 1, 0.975) / special.ndtri(0.975)
    return float(student * np.sqrt((count + 1) / (count - 1)))
