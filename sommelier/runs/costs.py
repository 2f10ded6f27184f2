"""What a model costs to use: its time for each new text, and its size on disk."""

import timeit
from contextvars import Context
from functools import partial
from pathlib import Path

import numpy as np

from sommelier.data.dataset import Dataset
from sommelier.errors import describe
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.model import Model
from sommelier.support import progress

BATCHES = (16, 64, 256)
LONG_ENOUGH_SECONDS = 0.02


def cost_metrics(model: Model, dataset: Dataset, folder: Path) -> dict[str, float]:
    """A predictor with `costs()`, such as one that calls a server, reports its own instead."""
    if hasattr(model.predictor, "costs"):
        return model.predictor.costs()
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    costs = {"model_mb": round(size / 1e6, 3)}
    try:
        # An empty context has no cache, so no features or vectors of the run are reused.
        costs["ms_per_text"] = float(f"{Context().run(_ms_per_text, model, dataset):.3g}")
    except Exception as error:  # must not cost a trained model
        progress.note(f"The model could not be timed: {describe(error)}")
    return costs


def _ms_per_text(model: Model, dataset: Dataset) -> float:
    """Predict ever larger random batches from their raw texts, until one is long enough to time."""
    shuffled = np.random.default_rng(0).permutation(len(dataset.rows))
    for size in BATCHES:
        rows = shuffled[:size]
        columns = dataset.columns.iloc[rows] if model.columns else None
        inputs = Inputs(dataset.rows["text"].iloc[rows].tolist(), columns)
        # The best of three leaves out loading, compiling and a moment's other work.
        seconds = min(timeit.repeat(partial(model.predict, inputs), number=1, repeat=3))
        if seconds > LONG_ENOUGH_SECONDS:
            break
    return 1000 * seconds / len(rows)
