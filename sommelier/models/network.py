"""A neural network with one hidden layer, trained a row at a time on sparse features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.utils.extmath import row_norms

from sommelier.errors import SommelierError
from sommelier.models import memory
from sommelier.models.base import SparseModel, draw_seeds
from sommelier.models.losses import LABEL_LOGISTIC, SOFTMAX
from sommelier.models.scaling import Centred
from sommelier.models.sparse_rows import SparseRows
from sommelier.support.constraints import BELOW_ONE, COUNT, POSITIVE, SEED, setting, with_settings
from sommelier.support.parallel import cores, pieces, thread_map

_FIRST_WEIGHTS = 0.035
_USUAL_SQUARED_LENGTH = 4.0
_LEAST_VISITS = 50_000  # small data sets get more epochs
_EXACT_FEATURES = 2048
_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Quantised:
    """Features × hidden units, at 4 bits a weight. The commonest features keep 16 bits."""

    codes: np.ndarray
    """Each byte holds one weight from either half of a network's units."""
    steps: np.ndarray
    """For each feature and network, the gap between its 16 levels, which are centred on zero."""
    exact_features: np.ndarray
    exact: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, exact_features: np.ndarray) -> "Quantised":
        largest = np.abs(weights).max(axis=1, keepdims=True, initial=1e-3)
        steps = (largest / 7.5).astype(np.float16)
        levels = (weights / steps + 8).astype(np.uint8)
        codes, second_half = np.array_split(levels, 2, axis=1)
        codes[:, : second_half.shape[1]] |= second_half << 4
        return cls(codes.copy(), steps, exact_features, weights[exact_features].astype(np.float16))

    @classmethod
    def side_by_side(cls, layers: list[Any]) -> "Quantised":
        codes, steps, exact = (
            np.hstack([getattr(each, name) for each in layers])
            for name in ("codes", "steps", "exact")
        )
        return cls(codes, steps, layers[0].exact_features, exact)

    def __getitem__(self, features: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.exact_features[:-1], features)
        weights, is_coded = self._exact[places], self.exact_features[places] != features
        coded, networks = features[is_coded], self.steps.shape[1]
        codes = self.codes[coded].reshape(len(coded), networks, self.codes.shape[1] // networks)
        levels = np.dstack([codes & 15, codes >> 4])[:, :, : weights.shape[1] // networks]
        values = (levels - np.float32(7.5)) * self.steps[coded, :, None].astype(np.float32)
        weights[is_coded] = values.reshape(-1, weights.shape[1])
        return weights

    @cached_property
    def _exact(self) -> np.ndarray:
        return self.exact.astype(np.float32)


@dataclass(frozen=True)
class Network:
    """`first`, features × hidden units, is nearly all of its size, and has 16 bits or fewer."""

    first: np.ndarray | Quantised
    unit: float
    first_biases: np.ndarray
    second: np.ndarray
    second_biases: np.ndarray

    @classmethod
    def mean_of(cls, networks: list["Network"]) -> "Network":
        """One wide network whose outputs are the mean of theirs. They share their features."""
        firsts: list[Any] = [each.first for each in networks]
        return cls(
            (Quantised.side_by_side if isinstance(firsts[0], Quantised) else np.hstack)(firsts),
            networks[0].unit,
            np.hstack([each.first_biases for each in networks]),
            np.hstack([each.second for each in networks]) / len(networks),
            np.mean([each.second_biases for each in networks], axis=0),
        )

    def outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        """Rows × outputs. Only the weights of the features that a batch uses are unpacked."""
        if rows.shape[0] > _BATCH_ROWS:
            batches = pieces(rows.shape[0], _BATCH_ROWS)
            return np.vstack(thread_map(lambda batch: self.outputs(rows[batch]), batches))
        used, columns = np.unique(rows.indices, return_inverse=True)
        narrow = sparse.csr_matrix((rows.data, columns, rows.indptr), (rows.shape[0], len(used)))
        sums = narrow @ self.first[used].astype(np.float32, copy=False)
        hidden = np.maximum(sums / self.unit + self.first_biases, 0)
        return np.asarray(hidden @ self.second.T + self.second_biases, float)


@with_settings
class NetworkModel(SparseModel):
    """The settings that the models made of networks share.

    Args:
        hidden: The units in each network.
        epochs: Passes over the rows. Small data sets get up to five times as many.
        dropout: The share of a row's sparse features that is hidden at each visit.
        learning_rate: The first rate, which falls to zero.
        random_state: Seeds the first weights, the order of the rows and the dropout.
    """

    hidden: int = setting(128, COUNT)
    epochs: int = setting(6, COUNT)
    dropout: float = setting(0.5, BELOW_ONE)
    learning_rate: float = setting(1.0, POSITIVE)
    random_state: int | None = setting(None, SEED)


@dataclass(frozen=True)
class Training:
    """Gradient descent with dropout on the sparse features, at a rate that falls to zero."""

    model: NetworkModel
    features: Centred
    loss: int
    truth: np.ndarray
    outputs: int

    def run_each(self, rows: list[np.ndarray]) -> list[Network]:
        """Train a network on each array of row positions, unless they cannot fit in memory."""
        count, width, hidden = len(rows), self.features.rows.shape[1], self.model.hidden
        memory.require(
            width * hidden * (1.2 * count + 12 * min(count, cores())),
            f"Training {count} networks of {hidden:,} units on {width:,} features",
            "Lower model.hidden, or use fewer features, as with a higher min_df.",
        )
        seeds = draw_seeds(self.model.random_state, count)
        return thread_map(lambda at: self._run(rows[at], seeds[at]), range(count))

    def _run(self, among: np.ndarray, seed: int) -> Network:
        from sommelier.models.backprop import Epoch, learn

        model, features, random = self.model, self.features, np.random.default_rng(seed)
        first = random.random((features.rows.shape[1], model.hidden), np.float32)
        first -= 0.5
        first *= 2 * _FIRST_WEIGHTS
        second = random.standard_normal((self.outputs, model.hidden), np.float32)
        second /= model.hidden**0.5
        layers = first, np.zeros(model.hidden, np.float32), second, self._prior_outputs(among)

        rows = SparseRows.of(features.rows)
        longest = int(np.diff(rows.starts).max())
        kept = SparseRows(
            np.zeros(2, np.int64), np.empty(longest, np.uint32), np.empty(longest, np.float32)
        )
        chances = np.where(features.origin == 0, 1 - model.dropout, 1).astype(np.float32)
        scratch = np.zeros((2, model.hidden), np.float32), np.zeros(self.outputs, np.float32)
        # A step's effect grows with the row's squared length, so unusually long rows go slower.
        lengths = row_norms(features.rows, squared=True) / features.unit**2
        rates = model.learning_rate / np.maximum(lengths / _USUAL_SQUARED_LENGTH, 1)
        epochs = max(model.epochs, min(_LEAST_VISITS // len(among), 5 * model.epochs))
        for done in range(epochs):
            order = random.permutation(among)
            left = 1 - (done + np.arange(len(among)) / len(among)) / epochs
            state = int(random.integers(2**32))
            epoch = Epoch(order, rates[order] * left, chances, features.unit, state)
            learn(layers, rows, self.loss, self.truth, epoch, kept, *scratch)
        return self._stored(*layers)

    def _prior_outputs(self, among: np.ndarray) -> np.ndarray:
        """What to answer before any feature is known."""
        prior = np.zeros(self.outputs)
        if self.loss == SOFTMAX:
            prior = np.log(np.bincount(self.truth[among, 0].astype(int)) / len(among))
        if self.loss == LABEL_LOGISTIC:
            prior = special.logit((self.truth[among].sum(axis=0) + 0.5) / (len(among) + 1))
        return prior.astype(np.float32)

    def _stored(self, first: np.ndarray, first_biases: np.ndarray, *second: np.ndarray) -> Network:
        """The network in fewer bits, and for rows that have not been centred."""
        if not max(first.max(), -first.min()) < np.finfo(np.float16).max:
            raise SommelierError(
                "The network's weights ran away at a learning rate of "
                f"{self.model.learning_rate:g}. Lower model.learning_rate."
            )
        rows, origin, unit = self.features.rows, self.features.origin, self.features.unit
        stored: np.ndarray | Quantised
        if len(first) > 2 * _EXACT_FEATURES:
            commonest = np.argsort(-np.bincount(rows.indices, minlength=len(first)), kind="stable")
            stored = Quantised.of(first, np.sort(commonest[:_EXACT_FEATURES]))
        else:
            stored = first.astype(np.float16)
        filled = np.flatnonzero(origin)
        shift = origin[filled].astype(np.float64) @ stored[filled] / unit
        return Network(stored, unit, first_biases - shift, *second)
