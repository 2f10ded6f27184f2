"""A neural network with one hidden layer, trained a row at a time on sparse features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from sommelier.errors import SommelierError
from sommelier.models.products import Rows, add_outer, add_product, vector_loop
from sommelier.models.scaling import Centred
from sommelier.support.constraints import BELOW_ONE, COUNT, POSITIVE, Constraints

Layers = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

TRAINING_CONSTRAINTS: Constraints = {
    "hidden": COUNT,
    "epochs": COUNT,
    "dropout": BELOW_ONE,
    "learning_rate": POSITIVE,
}
_FIRST_WEIGHTS = 0.035
_OUTPUT_RATE = 0.0003  # as a share of the rate: every row moves the second layer
_USUAL_SQUARED_LENGTH = 4.0
_LEAST_VISITS = 50_000  # small data sets get more epochs


@dataclass(frozen=True)
class Network:
    """`first`, features × hidden units, is nearly all of its size, and is kept in 16 bits."""

    first: np.ndarray
    unit: float
    first_biases: np.ndarray
    second: np.ndarray
    second_biases: np.ndarray

    def outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        used = np.flatnonzero(np.bincount(rows.indices))
        sums = rows[:, used] @ self.first[used].astype(np.float32)
        hidden = np.maximum(sums / self.unit + self.first_biases, 0)
        return hidden @ self.second.T + self.second_biases


class _Epoch(NamedTuple):
    order: np.ndarray
    rates: np.ndarray
    chances: np.ndarray
    """For each column, of being kept at a visit."""
    unit: float
    seed: int


@dataclass(frozen=True)
class Training:
    """Gradient descent with dropout on the sparse features, at a rate that falls to zero."""

    hidden: int
    epochs: int
    dropout: float
    learning_rate: float

    def run(
        self, features: Centred, truth: np.ndarray, outputs: int, among: np.ndarray, seed: int
    ) -> Network:
        """One output learns a number of unit variance; several learn a class's position."""
        random = np.random.default_rng(seed)
        layers = self._untrained(features.rows.shape[1], outputs, random)
        first, first_biases, second, second_biases = layers
        if outputs > 1:
            second_biases += np.log(np.bincount(truth[among]) / len(among))
        rows, truth = Rows.of(features.rows), truth.astype(np.float64)
        longest = int(np.diff(rows.starts).max())
        kept = Rows(
            np.zeros(2, np.uint64), np.empty(longest, np.uint32), np.empty(longest, np.float32)
        )
        chances = np.where(features.origin == 0, 1 - self.dropout, 1).astype(np.float32)
        scratch = np.zeros((2, self.hidden), np.float32), np.zeros(outputs, np.float32)
        # A step's effect grows with the row's squared length, so unusually long rows go slower.
        lengths = row_norms(features.rows, squared=True) / features.unit**2
        rates = self.learning_rate / np.maximum(lengths / _USUAL_SQUARED_LENGTH, 1)
        epochs = max(self.epochs, min(_LEAST_VISITS // len(among), 5 * self.epochs))
        for done in range(epochs):
            order = random.permutation(among)
            left = 1 - (done + np.arange(len(among)) / len(among)) / epochs
            state = int(random.integers(2**32))
            epoch = _Epoch(order, rates[order] * left, chances, features.unit, state)
            _learn(layers, rows, truth, epoch, kept, *scratch)
        if not np.abs(first).max() < np.finfo(np.float16).max:
            raise SommelierError(
                f"The network's weights ran away at a learning rate of {self.learning_rate:g}. "
                "Lower model.learning_rate."
            )
        stored, filled = first.astype(np.float16), np.flatnonzero(features.origin)
        shift = features.origin[filled].astype(np.float64) @ stored[filled] / features.unit
        return Network(stored, features.unit, first_biases - shift, second, second_biases)

    def _untrained(self, inputs: int, outputs: int, random: np.random.Generator) -> Layers:
        first = random.random((inputs, self.hidden), np.float32)
        first -= 0.5
        first *= 2 * _FIRST_WEIGHTS
        second = random.standard_normal((outputs, self.hidden), np.float32) / self.hidden**0.5
        return first, np.zeros(self.hidden, np.float32), second, np.zeros(outputs, np.float32)


@vector_loop
def _learn(
    layers: Layers,
    rows: Rows,
    truth: np.ndarray,
    epoch: _Epoch,
    kept: Rows,
    scratch: np.ndarray,
    errors: np.ndarray,
) -> None:
    first, first_biases, second, second_biases = layers
    hidden, blame, state = scratch[0], scratch[1], np.uint32(epoch.seed)
    for visit, row in enumerate(epoch.order):
        state = _drop_out(rows, row, epoch, state, kept)
        for j in range(len(hidden)):
            hidden[j], blame[j] = first_biases[j], 0
        add_product(kept, 0, first, hidden)
        for j in range(len(hidden)):
            hidden[j] = max(hidden[j], np.float32(0))
        for k in range(len(errors)):
            output = second_biases[k]
            for j in range(len(hidden)):
                output += second[k, j] * hidden[j]
            errors[k] = output
        _turn_into_errors(errors, truth[row])

        rate = np.float32(epoch.rates[visit])
        output_rate = np.float32(rate * _OUTPUT_RATE)
        for k in range(len(errors)):
            error = errors[k]
            second_biases[k] += output_rate * error
            for j in range(len(hidden)):
                blame[j] += error * second[k, j]
                second[k, j] += output_rate * error * hidden[j]
        for j in range(len(hidden)):
            blame[j] *= np.float32(hidden[j] > 0)
            first_biases[j] += output_rate * blame[j]
            blame[j] *= rate
        add_outer(kept, 0, blame, first)


@vector_loop
def _drop_out(rows: Rows, row: int, epoch: _Epoch, state: np.uint32, kept: Rows) -> np.uint32:
    """Copy some of a row's entries into `kept`, enlarged to make up for the others."""
    count, unit = 0, np.float32(epoch.unit)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        state = np.uint32(state * np.uint32(1664525) + np.uint32(1013904223))
        chance = epoch.chances[rows.columns[entry]]
        kept.columns[count] = rows.columns[entry]
        kept.values[count] = rows.values[entry] / (chance * unit)
        count += state < chance * 2.0**32
    kept.starts[1] = count
    return state


@vector_loop
def _turn_into_errors(outputs: np.ndarray, truth: float) -> None:
    """The downhill slopes of Huber's loss for a number, or of cross-entropy for a class."""
    if len(outputs) == 1:
        outputs[0] = min(max(truth - outputs[0], -1.0), 1.0)
        return
    top, total = outputs[0], np.float32(0)
    for output in outputs:
        top = max(top, output)
    for k in range(len(outputs)):
        outputs[k] = np.exp(max(outputs[k] - top, np.float32(-30)))
        total += outputs[k]
    for k in range(len(outputs)):
        outputs[k] = (k == truth) - outputs[k] / total
