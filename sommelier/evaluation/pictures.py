"""A run's pictures as PNG files: the confusion matrix, predicted against true, and the trials."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import ImageDraw

from sommelier.evaluation import drawing
from sommelier.tasks import Metric

SQUARES = 112


def confusion_picture(confusion: np.ndarray, classes: Sequence[str], title: str) -> bytes:
    """Rows are true classes and columns are predictions."""
    count = len(classes)
    side = int(np.clip(600 // count, 20, 90)) if count <= 120 else max(1, 1400 // count)
    counts = {(t, p): str(confusion[t, p]) for t, p in np.argwhere(confusion) if side >= 20}
    plot = drawing.cells(confusion_shades(confusion), (side, side), counts)
    picture = drawing.with_axes(plot, _spaced(classes), _spaced(classes), "Predicted", "True")
    return drawing.png(picture, title, "Counts, shaded by their share of the true class.")


def confusion_shades(confusion: np.ndarray) -> np.ndarray:
    """The root of each cell's share of its row, so that a few mistakes still show."""
    return np.sqrt(confusion / confusion.sum(axis=1, keepdims=True).clip(1))


def scatter_picture(predictions: pd.DataFrame, title: str, covering: Sequence = ()) -> bytes:
    """Rows are counted in small squares. The axes also reach the values in `covering`."""
    values = predictions[["true", "predicted"]].dropna().to_numpy(float).T
    true = predictions["true"].to_numpy(float)
    ends = np.concatenate([true, values[1], covering])
    # A few values far above the rest, as with prices, would squeeze the others into a corner.
    if logarithmic := true.min() >= 0 and true.max() / 20 > np.median(true) > 0:
        values, ends = (np.log10(each.clip(true[true > 0].min())) for each in (values, ends))
    pad = np.ptp(ends) / 30 or abs(ends[0]) / 30 or 1.0
    low, high = ends.min() - pad, ends.max() + pad
    counts = np.histogram2d(values[1], values[0], SQUARES, [(low, high)] * 2)[0][::-1]
    shades = np.where(counts, 0.45 + 0.55 * np.log1p(counts) / np.log1p(max(counts.max(), 4)), 0)
    plot = drawing.cells(shades, (5, 5))
    ImageDraw.Draw(plot).line((0, plot.height, plot.width, 0), drawing.RULE)

    x = {
        (tick - low) / (high - low): f"{float(f'1e{tick:.0f}') if logarithmic else tick:,.10g}"
        for tick in round_ticks(low, high, 8)
        if low <= tick <= high and (tick.is_integer() or not logarithmic)
    }
    y, scale = {1 - at: label for at, label in x.items()}, " (logarithmic)" * bool(logarithmic)
    picture = drawing.with_axes(plot, x, y, f"True{scale}", f"Predicted{scale}")
    return drawing.png(picture, title, "Darker squares hold more rows. On the line, both agree.")


def trials_picture(trials: pd.DataFrame, metric: Metric) -> bytes:
    """The scores as a table, with the setting of most values across and the others down."""
    trials = trials.dropna(subset="mean")
    names = list(trials.columns.drop(["mean", "std"]))
    trials = trials.sort_values(names, key=lambda values: pd.to_numeric(values, errors="coerce"))
    settings = trials[names].astype(object).map(_setting_text)
    across = str(settings.nunique().idxmax())
    rows, down = pd.factorize(settings.drop(columns=across).apply(_settings_text, axis=1))
    columns, values = pd.factorize(settings[across])
    merit, shades = trials["mean"].map(metric.merit), np.zeros((len(down), len(values)))
    shades[rows, columns] = 0.1 + 0.9 * (merit - merit.min()) / (np.ptp(merit) or 1)
    scores = {(r, c): f"{v:#.4g}" for r, c, v in zip(rows, columns, trials["mean"], strict=True)}
    plot = drawing.cells(shades, (min(72, 2400 // len(values)), min(36, 1200 // len(down))), scores)
    return drawing.png(
        drawing.with_axes(plot, _spaced(list(values)), _spaced(list(down)), across, ""),
        f"Best of {len(trials)} trials: {metric.title} {trials['mean'][merit.idxmax()]:.3f}",
        _settings_text(settings.loc[merit.idxmax()]),
        "Means over the folds. Darker is better.",
    )


def round_ticks(low: float, high: float, steps: int = 4) -> list[float]:
    """A few evenly spaced round numbers, from at most `low` to at least `high`."""
    span = high - low or abs(high) / 100 or 1.0
    power = 10 ** np.floor(np.log10(span / steps))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if steps * power * factor >= span)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return [float(f"{number * step:.15g}") for number in range(first, last + 1)]


def _spaced(labels: Sequence[str]) -> dict[float, str]:
    return {(place + 0.5) / len(labels): label for place, label in enumerate(labels)}


def _setting_text(value: object) -> str:
    if value is None or value != value:
        return "null"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _settings_text(settings: pd.Series) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())
