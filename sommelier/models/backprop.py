"""The compiled epoch of stochastic gradient descent that trains a `Network`."""

from typing import NamedTuple

import numpy as np

from sommelier.models.losses import HUBER, LABEL_LOGISTIC
from sommelier.models.products import add_outer, add_product, vector_loop
from sommelier.models.sparse_rows import SparseRows

Layers = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The first layer's weights and biases, then the second's."""

OUTPUT_RATE = 0.0003  # as a share of the rate: every row moves the biases and the second layer


class Epoch(NamedTuple):
    order: np.ndarray
    rates: np.ndarray
    chances: np.ndarray
    """For each column, of being kept at a visit."""
    unit: float
    seed: int


@vector_loop
def learn(
    layers: Layers,
    rows: SparseRows,
    loss: int,
    truth: np.ndarray,
    epoch: Epoch,
    kept: SparseRows,
    scratch: np.ndarray,
    errors: np.ndarray,
) -> None:
    first, first_biases, second, second_biases = layers
    hidden, gradient, state = scratch[0], scratch[1], np.uint32(epoch.seed)
    for visit, row in enumerate(epoch.order):
        state = _drop_out(rows, row, epoch, state, kept)
        for j in range(len(hidden)):
            hidden[j], gradient[j] = first_biases[j], 0
        add_product(kept, 0, first, hidden)
        for j in range(len(hidden)):
            hidden[j] = max(hidden[j], np.float32(0))
        for k in range(len(errors)):
            output = second_biases[k]
            for j in range(len(hidden)):
                output += second[k, j] * hidden[j]
            errors[k] = output
        _turn_into_errors(errors, loss, truth[row])

        rate = np.float32(epoch.rates[visit])
        output_rate = np.float32(rate * OUTPUT_RATE)
        for k in range(len(errors)):
            error = errors[k]
            second_biases[k] += output_rate * error
            for j in range(len(hidden)):
                gradient[j] += error * second[k, j]
                second[k, j] += output_rate * error * hidden[j]
        for j in range(len(hidden)):
            gradient[j] *= np.float32(hidden[j] > 0)
            first_biases[j] += output_rate * gradient[j]
            gradient[j] *= rate
        add_outer(kept, 0, gradient, first)


@vector_loop
def _drop_out(
    rows: SparseRows, row: int, epoch: Epoch, state: np.uint32, kept: SparseRows
) -> np.uint32:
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
def _turn_into_errors(outputs: np.ndarray, loss: int, truth: np.ndarray) -> None:
    """Replace each output by the negative gradient of the loss."""
    if loss == HUBER:
        outputs[0] = min(max(truth[0] - outputs[0], -1.0), 1.0)
        return
    if loss == LABEL_LOGISTIC:
        for k in range(len(outputs)):
            outputs[k] = truth[k] - 1 / (1 + np.exp(min(-outputs[k], np.float32(30))))
        return
    top, total = outputs[0], np.float32(0)
    for output in outputs:
        top = max(top, output)
    for k in range(len(outputs)):
        outputs[k] = np.exp(max(outputs[k] - top, np.float32(-30)))
        total += outputs[k]
    for k in range(len(outputs)):
        outputs[k] = (k == truth[0]) - outputs[k] / total
